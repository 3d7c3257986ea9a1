// Relocations: which the linker resolves, which it leaves to the loader, and which nobody can resolve.
#include "link/state.h"

#include "base/suggest.h"
#include "object/elf/relocation.h"

#include <inttypes.h>

enum { GOT_ENTRY_SIZE = 8 };

// One relocation, and where it is.
struct site {
    struct linker *linker;
    const struct link_input *input;
    const struct chunk *chunk;
    const struct object_relocation *relocation;
    struct link_symbol *symbol;
    bool has_loader;
};

static bool is_left_out(const struct site *site)
{
    const struct chunk *chunk = site->chunk;
    return chunk->merged_into && chunk->pieces.items[piece_holding(chunk, site->relocation->offset)].is_left_out;
}

static void visit_relocations(struct site *site, void (*visit)(const struct site *site))
{
    const struct linker *linker = site->linker;
    const struct object_symbol nothing = {.name = SLICE("0")};
    struct link_symbol zero = {.chosen = &nothing, .defined = true};
    for (site->input = linker->inputs; site->input < linker->inputs + linker->input_count; site->input++) {
        for (size_t i = 0; i < site->input->object->sections.count; i++) {
            site->chunk = &site->input->chunks[i];
            const size_t count = site->chunk->output ? site->chunk->source->relocations.count : 0;
            for (size_t j = 0; j < count && linker->error_count <= link_error_limit(linker); j++) {
                site->relocation = &site->chunk->source->relocations.items[j];
                const struct object_symbol *symbol = site->relocation->symbol;
                site->symbol = symbol ? site->input->symbols[symbol->ordinal] : &zero;
                if (site->relocation->type != RELOCATION_NONE && !is_left_out(site))
                    visit(site);
            }
        }
    }
    site->symbol = NULL;
}

// The message is `before`, the symbol's name, and `after`. An object from a file has no lines, so it gets the offset.
static void refuse(const struct site *site, const char *before, const char *after)
{
    const struct object_symbol *symbol = site->symbol->chosen;
    const bool is_section = symbol->type == STT_SECTION && symbol->section;
    struct buffer place = {.memory = site->linker->memory};
    if (!site->relocation->where)
        buffer_printf(&place, "%.*s+%#" PRIx64 ": ", SLICE_ARGS(site->chunk->source->name), site->relocation->offset);
    link_report(site->linker, SEVERITY_ERROR, site->input, site->relocation->where, "%s%s %s'%.*s'%s",
                buffer_text(&place), before, is_section ? "a label in " : "",
                SLICE_ARGS(is_section ? symbol->section->name : symbol->name), after);
}

static void advise(const struct site *site, const char *advice)
{
    link_report(site->linker, SEVERITY_NOTE, site->input, NULL, "%s", advice);
}

// The assembler knows its own symbols and the registers, and the linker knows the other inputs.
static const char *suggest_symbol(const struct site *site)
{
    enum { MOST_SUGGESTIONS = 50 }; // Each compares every name.
    if (site->linker->error_count >= MOST_SUGGESTIONS)
        return "";
    const struct object *object = site->input->object;
    struct suggestion suggestion = {.typed = site->symbol->chosen->name};
    for (size_t i = 0; i < site->linker->globals.count; i++)
        if (site->linker->globals.items[i]->defined)
            suggestion_offer(&suggestion, site->linker->globals.items[i]->chosen->name);
    const struct slice own = object->suggest ? object->suggest(object->suggest_context, suggestion.typed) : SLICE("");
    const struct slice meant = own.size ? own : suggestion.best;
    struct buffer text = {.memory = site->linker->memory};
    if (meant.size)
        buffer_printf(&text, "; did you mean '%.*s'?", SLICE_ARGS(meant));
    return buffer_text(&text);
}

static bool loader_can_supply(const struct site *site)
{
    const bool through_got = relocation_kind(site->relocation->type)->formula == FORMULA_GOT;
    return site->has_loader && symbol_is_preemptible(site->symbol) &&
           (through_got || site->relocation->type == RELOCATION_ABS64);
}

static bool check_undefined(const struct site *site)
{
    struct link_symbol *symbol = site->symbol;
    const enum undefined_policy policy = site->linker->options->undefined;
    const bool allowed = policy == UNDEFINED_ALWAYS || (policy == UNDEFINED_IF_DECLARED && symbol->declared);
    if (symbol->binding == STB_WEAK ? !symbol_is_preemptible(symbol) || loader_can_supply(site)
                                    : allowed && loader_can_supply(site))
        return true;
    if (symbol->reported)
        return false;
    symbol->reported = true;
    if (symbol->chosen->section) {
        refuse(site, "a reference to", ", which is left out because an earlier input has the same section group");
        return false;
    }
    refuse(site, "undefined symbol", suggest_symbol(site));
    if (loader_can_supply(site) && policy == UNDEFINED_IF_DECLARED)
        advise(site, "if the loader is to supply it, declare it with .extern or .globl, or use --allow-undefined");
    else if (site->has_loader && allowed)
        advise(site, "the loader can supply only a symbol of default visibility, through @gotpcrel32 or a .quad");
    return false;
}

static bool is_known_before_loading(const struct site *site)
{
    return !site->has_loader || (!site->symbol->chunk && !symbol_is_preemptible(site->symbol));
}

static void scan_absolute(const struct site *site)
{
    if (is_known_before_loading(site))
        return;
    if (site->relocation->type != RELOCATION_ABS64) {
        refuse(site, "only the loader knows the address of", ", and it fills in nothing but 64-bit data");
        advise(site, "in code, add @rel32@lo and @rel32@hi to the result of s_getpc_b64; in data, use .quad");
    } else if (!(site->chunk->output->flags & SHF_WRITE) && !site->linker->allows_text_relocations) {
        refuse(site, "the loader cannot write the address of", " into a read-only section");
        advise(site, "put it in .data.rel.ro or .data");
    } else {
        *VECTOR_PUSH(site->linker->memory, site->linker->dynamic_relocations) =
            (struct dynamic_relocation){site->chunk, site->relocation->offset, site->symbol, site->relocation->addend};
    }
}

static void scan_relative(const struct site *site)
{
    const struct link_symbol *symbol = site->symbol;
    if (!symbol->chunk && symbol->defined && symbol->input) {
        refuse(site, "a PC-relative reference to", ", which is a number and no address");
    } else if (site->has_loader && symbol_is_preemptible(symbol)) {
        refuse(site, "a PC-relative reference to", ", which another code object may replace");
        advise(site, "mark it .protected or .hidden, or load its address through @gotpcrel32@lo and @gotpcrel32@hi");
    }
}

static void scan(const struct site *site)
{
    const enum relocation_formula formula = relocation_kind(site->relocation->type)->formula;
    const bool is_loaded = site->chunk->output->flags & SHF_ALLOC;
    struct link_symbol *symbol = site->symbol;
    if (formula == FORMULA_DYNAMIC ||
        (formula == FORMULA_GOT && (!site->has_loader || !is_loaded || !site->relocation->symbol)))
        refuse(site, "this reference to", " needs a loader");
    else if (!is_loaded || (!symbol->defined && !check_undefined(site)))
        return;
    else if (symbol->chosen->place == SYMBOL_LDS)
        refuse(site, "the LDS symbol", " gets its address from a graphics driver, which takes objects made with -c");
    else if (symbol->chunk && !symbol->chunk->output)
        refuse(site, "a reference to", ", whose section is not in the output");
    else if (formula == FORMULA_GOT)
        symbol->needs_got = true;
    else if (formula == FORMULA_ABSOLUTE)
        scan_absolute(site);
    else
        scan_relative(site);
}

static void add_got_entry(struct linker *linker, struct link_symbol *symbol)
{
    if (!symbol->needs_got || symbol->got_entry)
        return;
    *VECTOR_PUSH(linker->memory, linker->got_symbols) = symbol;
    symbol->got_entry = (uint32_t)linker->got_symbols.count;
}

void link_scan_relocations(struct linker *linker, bool has_loader)
{
    visit_relocations(&(struct site){.linker = linker, .has_loader = has_loader}, scan);
    for (size_t i = 0; i < linker->globals.count; i++)
        add_got_entry(linker, linker->globals.items[i]);
    for (const struct link_input *input = linker->inputs; input < linker->inputs + linker->input_count; input++)
        for (size_t i = 0; i < input->object->symbols.count; i++)
            add_got_entry(linker, input->symbols[i]);
}

// The address of something that is not in the output. In two old debug tables, 0 would end the list.
static uint64_t tombstone(const struct output_section *section, int64_t addend)
{
    if (!slice_starts_with(section->name, ".debug"))
        return (uint64_t)addend;
    return slice_is(section->name, ".debug_ranges") || slice_is(section->name, ".debug_loc");
}

static void apply(const struct site *site)
{
    const struct object_relocation *relocation = site->relocation;
    const enum relocation_formula formula = relocation_kind(relocation->type)->formula;
    const struct link_symbol *symbol = site->symbol;
    const uint64_t place = chunk_address(site->chunk, relocation->offset);
    if (formula == FORMULA_ABSOLUTE && site->chunk->output->flags & SHF_ALLOC && !is_known_before_loading(site))
        return;
    uint64_t value = 0;
    if (formula == FORMULA_GOT)
        value = chunk_address(site->linker->got, GOT_ENTRY_SIZE * (symbol->got_entry - 1)) +
                (uint64_t)relocation->addend - place;
    else if (symbol->chunk ? !symbol->chunk->output : !symbol->defined && formula == FORMULA_ABSOLUTE)
        value = tombstone(site->chunk->output, relocation->addend);
    else
        value = symbol_address(symbol, relocation->addend) - (formula == FORMULA_RELATIVE ? place : 0);
    if (!relocation_store(relocation->type, value, (char *)site->chunk->data + relocation->offset))
        refuse(site, "the field cannot hold the reference to",
               relocation->type == RELOCATION_REL16 ? ": a branch reaches only whole words within 128 KiB" : "");
}

void link_apply_relocations(struct linker *linker)
{
    visit_relocations(&(struct site){.linker = linker, .has_loader = linker->dynamic != NULL}, apply);
}
