// Directives that speak to the linker: relocations, symbol versions, and tables that steer its optimisations.
#include "asm/directives/directive.h"
#include "asm/source/literal.h"
#include "object/elf/relocation.h"

#include <inttypes.h>

static bool handle_significance_table(struct assembler *as, int variant)
{
    (void)variant;
    as->symbols.has_significance_table = true;
    asm_list(as, "\t.addrsig\n");
    return asm_expect_end(as);
}

// .addrsig_sym name
static bool handle_significant_symbol(struct assembler *as, int variant)
{
    (void)variant;
    struct asm_symbol *symbol = asm_read_symbol(as);
    if (!symbol || !asm_expect_end(as))
        return false;
    *ASM_PUSH(as, as->symbols.significant) = symbol;
    asm_list_symbol(as, "\t.addrsig_sym ", symbol, "\n");
    return true;
}

static bool read_relocation_type(struct assembler *as, uint32_t *type)
{
    const char *where = asm_peek(as);
    struct slice name;
    if (!asm_read_name(as, "a relocation type such as R_AMDGPU_ABS64", &name))
        return false;
    name = slice_is(name, "BFD_RELOC_NONE") ? SLICE("R_AMDGPU_NONE")
           : slice_is(name, "BFD_RELOC_32") ? SLICE("R_AMDGPU_ABS32")
           : slice_is(name, "BFD_RELOC_64") ? SLICE("R_AMDGPU_ABS64")
                                            : name;
    for (*type = 0; *type < RELOCATION_TYPE_COUNT; ++*type)
        if (relocation_kind(*type) && slice_is(name, relocation_kind(*type)->name))
            return true;
    return asm_error(as, where, "unknown relocation type '%.*s'", SLICE_ARGS(name));
}

// .reloc offset ',' TYPE [',' expression]
static bool handle_relocation(struct assembler *as, int variant)
{
    (void)variant;
    const struct expression *offset = asm_read_expression(as);
    uint32_t type = 0;
    if (!offset || !asm_expect(as, ',') || !read_relocation_type(as, &type))
        return false;
    const bool has_value = asm_accept(as, ',');
    const struct expression *value = has_value ? asm_read_expression(as) : asm_number(as, 0);
    if (!value || !asm_expect_end(as))
        return false;
    asm_list(as, "\t.reloc ");
    asm_list_expression(as, offset);
    asm_list(as, has_value ? ", %s, " : ", %s", relocation_kind(type)->name);
    if (has_value)
        asm_list_expression(as, value);
    asm_list(as, "\n");
    struct fixup *fixup =
        add_fixup(as, FIXUP_RELOCATION, asm_here(as), relocation_kind(type)->size, value, as->statement);
    fixup->type = (uint8_t)type;
    fixup->offset = offset;
    return true;
}

// .cg_profile caller ',' callee ',' count
static bool handle_call_count(struct assembler *as, int variant)
{
    (void)variant;
    struct call_count call = {.caller = asm_read_symbol(as)};
    if (!call.caller || !asm_expect(as, ',') || !(call.callee = asm_read_symbol(as)) || !asm_expect(as, ',') ||
        !asm_read_integer(as, &call.count) || !asm_expect_end(as))
        return false;
    asm_list_symbol(as, "\t.cg_profile ", call.caller, ", ");
    asm_list_symbol(as, "", call.callee, ", ");
    asm_list(as, "%" PRIu64 "\n\n", call.count);
    *ASM_PUSH(as, as->symbols.call_counts) = call;
    return true;
}

// Each count is a word of the section, with two relocations that do nothing but name the caller and the callee.
static void emit_call_counts(struct assembler *as)
{
    struct asm_section *section =
        asm_section(as, SLICE(".llvm.call-graph-profile"), SECTION_TYPE_CALL_GRAPH, SHF_EXCLUDE);
    section->entry_size = sizeof(uint64_t);
    asm_push_section(as, section);
    for (size_t i = 0; i < as->symbols.call_counts.count; i++) {
        const struct call_count *call = &as->symbols.call_counts.items[i];
        for (size_t end = 0; end < 2; end++) {
            const struct expression *symbol = asm_reference(as, end ? call->callee : call->caller, SPECIFIER_NONE);
            struct fixup *fixup = add_fixup(as, FIXUP_RELOCATION, asm_here(as), 0, symbol, NULL);
            fixup->type = RELOCATION_NONE;
            fixup->offset = asm_number(as, (int64_t)asm_here(as).offset);
        }
        asm_emit_number(as, call->count, sizeof call->count);
    }
    asm_pop_section(as);
}

// versioned_name = string | NAME '@'+ NAME
static bool read_versioned_name(struct assembler *as, struct slice *out)
{
    const char *start = asm_peek(as);
    if (!asm_read_name(as, "a name with a version, such as f@V1", out))
        return false;
    while (*start != '"' && *as->cursor == '@')
        *out = slice_between(start, as->cursor = skip_name(as->cursor + 1));
    return (out->size && memchr(out->data, '@', out->size)) ||
           asm_error(as, start, "expected '@' and a version after the name, as in f@V1");
}

// .symver name ',' versioned_name [',' 'remove']
static bool handle_version(struct assembler *as, int variant)
{
    (void)variant;
    struct symbol_version version = {.location = asm_locate(as, asm_peek(as))};
    if (!(version.symbol = asm_read_symbol(as)) || !asm_expect(as, ',') || !read_versioned_name(as, &version.name))
        return false;
    version.name = asm_keep_text(as, version.name);
    version.renames = asm_accept(as, ',');
    if ((version.renames && !asm_accept_word(as, "remove") && !asm_expected(as, "'remove'")) || !asm_expect_end(as))
        return false;
    asm_list_symbol(as, ".symver ", version.symbol, ", ");
    asm_list(as, "%.*s%s\n", SLICE_ARGS(version.name), version.renames ? ", remove" : "");
    *ASM_PUSH(as, as->symbols.versions) = version;
    return true;
}

// "f@@@V" stands for the default version "f@@V" of a symbol that is defined here, and for "f@V" of one that is not.
static struct slice settled_name(struct assembler *as, struct slice name, const char *signs, bool is_defined)
{
    as->message.size = 0;
    buffer_append_slice(&as->message, slice_between(name.data, signs));
    buffer_append_slice(&as->message, slice_between(signs + (is_defined ? 1 : 2), name.data + name.size));
    return buffer_slice(&as->message);
}

// The versioned name is a second name of a defined symbol, and takes the place of an undefined one's.
static void apply_version(struct assembler *as, struct symbol_version *version)
{
    struct asm_symbol *symbol = version->symbol;
    const bool is_defined = symbol->kind != ASM_SYMBOL_UNDEFINED;
    const char *signs = memchr(version->name.data, '@', version->name.size);
    const size_t sign_count = strspn(signs, "@");
    struct asm_symbol *alias =
        asm_symbol(as, sign_count > 2 ? settled_name(as, version->name, signs, is_defined) : version->name);
    const bool renames = version->renames || sign_count > 2 || !is_defined;
    if (slice_equal(symbol->name, alias->name) || (alias->is_version && alias->variable->expression->symbol == symbol))
        return;
    if (!is_defined && sign_count == 2) {
        asm_error_at(as, version->location, "'%.*s' is a default version, so its symbol must be defined",
                     SLICE_ARGS(alias->name));
    } else if (alias->kind != ASM_SYMBOL_UNDEFINED) {
        asm_error_at(as, version->location, "'%.*s' is already defined", SLICE_ARGS(alias->name));
    } else if (renames && symbol->is_renamed) {
        asm_error_at(as, version->location, "this symbol is already replaced by '%.*s'", SLICE_ARGS(symbol->name));
    } else {
        asm_assign(as, alias, asm_reference(as, symbol, SPECIFIER_NONE), NULL);
        alias->is_version = true;
        alias->location = version->location;
        alias->has_binding = symbol->has_binding;
        alias->binding = symbol->binding;
        alias->visibility = symbol->visibility;
        if (!renames)
            return;
        // The symbol itself takes the name and the place in the table, so all that refers to it follows.
        symbol->name = alias->name;
        symbol->number = alias->number;
        symbol->is_renamed = alias->weak_alias = true;
    }
}

void finish_linker_directives(struct assembler *as)
{
    if (as->symbols.call_counts.count)
        emit_call_counts(as);
    for (size_t i = 0; i < as->symbols.versions.count; i++)
        apply_version(as, &as->symbols.versions.items[i]);
}

const struct directive linker_directives[] = {
    {".addrsig", handle_significance_table, 0},
    {".addrsig_sym", handle_significant_symbol, 0},
    {".reloc", handle_relocation, 0},
    {".cg_profile", handle_call_count, 0},
    {".symver", handle_version, 0},
    {0},
};
