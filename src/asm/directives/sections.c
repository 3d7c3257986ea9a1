// Directives that choose sections.
#include "asm/directives/directive.h"
#include "asm/directives/section_syntax.h"

#include <inttypes.h>

enum { NOTE_ALIGNMENT = 4 };

static void list_change(struct assembler *as, const struct subsection *before)
{
    const struct subsection *now = as->sections.current;
    const struct section_key *key = &now->section->key;
    if (!as->listing || (now == before && as->sections.is_listed))
        return;
    as->sections.is_listed = true;
    if (!key->unique && (slice_is(key->name, ".text") || slice_is(key->name, ".data"))) {
        asm_list(as, now->number ? "\t%.*s\t%" PRIu64 "\n" : "\t%.*s\n", SLICE_ARGS(key->name), now->number);
        return;
    }
    list_section(as, now->section);
    if (now->number)
        asm_list(as, "\t.subsection\t%" PRIu64 "\n", now->number);
}

static bool enter_section(struct assembler *as, struct asm_section *section, int64_t subsection)
{
    if (subsection < 0 || subsection > INT32_MAX)
        return asm_error(as, as->statement, "a subsection number must be 0 to 2147483647, not %" PRId64, subsection);
    switch_section(as, section, (uint64_t)subsection);
    list_change(as, as->sections.previous);
    return true;
}

static struct asm_section *grant(struct assembler *as, struct section_request *request)
{
    const struct asm_section *current = as->sections.current->section;
    if (request->joins_last_group && current->key.group) {
        request->key.group = current->key.group;
        request->comdat = current->comdat;
        request->flags |= SHF_GROUP;
    }
    struct asm_section *section = find_section(as, &request->key);
    if (!section) {
        section = add_section(as, &request->key, request->type, request->flags);
        section->entry_size = (uint64_t)request->entry_size;
        section->comdat = request->comdat;
        return section;
    }
    const bool is_described = request->has_type || request->has_flags;
    const char *changed = request->has_type && section->type != request->type                    ? "type"
                          : is_described && section->flags != request->flags                     ? "flags"
                          : is_described && section->entry_size != (uint64_t)request->entry_size ? "entry size"
                                                                                                 : NULL;
    if (changed) {
        asm_error(as, as->statement, "this changes the %s of the section '%.*s'", changed,
                  SLICE_ARGS(section->key.name));
        if (section->location.source)
            asm_note_at(as, section->location, "it was first named here");
    }
    return section;
}

// .section section_name [',' attributes] | .pushsection section_name [',' subsection] [',' attributes]
static bool handle_section(struct assembler *as, int pushes)
{
    struct section_request request = {0};
    if (!read_section_name(as, &request.key.name))
        return false;
    if (request.key.name.size && memchr(request.key.name.data, '\0', request.key.name.size))
        return asm_error(as, as->statement, "a section name cannot hold a NUL byte");
    request.key.name = asm_symbol(as, request.key.name)->name;
    take_implied_attributes(&request);
    bool has_more = asm_accept(as, ',');
    if (has_more && pushes && *asm_peek(as) != '"' && *as->cursor != '#') {
        if (!asm_read_number(as, &request.subsection))
            return false;
        has_more = asm_accept(as, ',');
    }
    if ((has_more && !read_section_attributes(as, &request)) || !asm_expect_end(as))
        return false;
    if (pushes)
        asm_push_section(as, NULL);
    return enter_section(as, grant(as, &request), request.subsection);
}

// (.text | .data | .bss | ...) [subsection]
static bool handle_usual_section(struct assembler *as, int index)
{
    static const char names[][8] = {".text", ".data", ".bss", ".rodata", ".tdata", ".tbss"};
    struct section_request request = {.key.name = slice_of(names[index])};
    take_implied_attributes(&request);
    if ((!asm_at_end(as) && !asm_read_number(as, &request.subsection)) || !asm_expect_end(as))
        return false;
    return enter_section(as, grant(as, &request), request.subsection);
}

// .subsection [expression]
static bool handle_subsection(struct assembler *as, int variant)
{
    (void)variant;
    int64_t number = 0;
    return (asm_at_end(as) || asm_read_number(as, &number)) && asm_expect_end(as) &&
           enter_section(as, as->sections.current->section, number);
}

static bool handle_pop(struct assembler *as, int variant)
{
    (void)variant;
    if (!as->sections.stack.count)
        return asm_error(as, as->statement, "'.popsection' has no '.pushsection' before it");
    asm_pop_section(as);
    list_change(as, NULL);
    asm_list(as, "\n");
    return asm_expect_end(as);
}

static bool handle_previous(struct assembler *as, int variant)
{
    (void)variant;
    const struct subsection *previous = as->sections.previous;
    if (!previous)
        return asm_error(as, as->statement, "'.previous' has no section to go back to");
    enter_section(as, previous->section, (int64_t)previous->number);
    asm_list(as, "\n");
    return asm_expect_end(as);
}

// .ident string
static bool handle_ident(struct assembler *as, int variant)
{
    (void)variant;
    struct slice text;
    if (!asm_read_string(as, &text) || !asm_expect_end(as))
        return false;
    asm_list(as, "\t.ident\t");
    asm_list_string(as, text);
    asm_list(as, "\n");
    const bool is_new = !find_section(as, &(struct section_key){.name = SLICE(".comment")});
    struct asm_section *comments = asm_section(as, SLICE(".comment"), SHT_PROGBITS, SHF_MERGE | SHF_STRINGS);
    comments->entry_size |= is_new;
    asm_push_section(as, comments);
    asm_emit_zeros(as, !as->sections.has_ident);
    asm_emit_bytes(as, text.data, text.size);
    asm_emit_zeros(as, 1);
    asm_pop_section(as);
    as->sections.has_ident = true;
    return true;
}

// .version string
static bool handle_version(struct assembler *as, int variant)
{
    (void)variant;
    struct slice text;
    if (!asm_read_string(as, &text) || !asm_expect_end(as))
        return false;
    asm_list(as, "\t.version\t");
    asm_list_string(as, text);
    asm_list(as, "\n");
    const Elf64_Nhdr header = {.n_namesz = (uint32_t)text.size + 1, .n_type = NT_VERSION};
    asm_push_section(as, asm_section(as, SLICE(".note"), SHT_NOTE, 0));
    asm_emit_bytes(as, &header, sizeof header);
    asm_emit_bytes(as, text.data, text.size);
    asm_emit_zeros(as, 1);
    asm_emit_alignment(as, NOTE_ALIGNMENT);
    asm_pop_section(as);
    return true;
}

const struct directive section_directives[] = {
    {".section", handle_section, false},   {".pushsection", handle_section, true},
    {".popsection", handle_pop, 0},        {".previous", handle_previous, 0},
    {".subsection", handle_subsection, 0}, {".text", handle_usual_section, 0},
    {".data", handle_usual_section, 1},    {".bss", handle_usual_section, 2},
    {".rodata", handle_usual_section, 3},  {".tdata", handle_usual_section, 4},
    {".tbss", handle_usual_section, 5},    {".ident", handle_ident, 0},
    {".version", handle_version, 0},       {0},
};
