// What the writers of the debug sections share, and the order in which they run.
#include "asm/dwarf/dwarf.h"

void enter_debug_section(struct assembler *as, const char *name, uint64_t flags)
{
    struct asm_section *section = asm_section(as, slice_of(name), SHT_PROGBITS, flags);
    section->entry_size |= (flags & SHF_STRINGS) != 0;
    switch_section(as, section, 0);
}

struct asm_symbol *begin_length(struct assembler *as)
{
    struct asm_symbol *end = asm_temporary_symbol(as);
    const struct expression *from_field = asm_binary(as, OPERATOR_SUBTRACT, asm_reference(as, end, SPECIFIER_NONE),
                                                     asm_reference(as, asm_label_here(as), SPECIFIER_NONE));
    asm_emit_value(as, asm_binary(as, OPERATOR_SUBTRACT, from_field, asm_number(as, DEBUG_OFFSET_SIZE)),
                   DEBUG_OFFSET_SIZE, NULL);
    return end;
}

void end_length(struct assembler *as, struct asm_symbol *end)
{
    asm_define_label(as, end, NULL);
}

void define_table_label(struct assembler *as, struct asm_symbol *label)
{
    const struct location location = label->location;
    if (label->kind != ASM_SYMBOL_UNDEFINED)
        asm_error_at(as, location, "'%.*s' is also defined by a .cfi_label or a .loc_label", SLICE_ARGS(label->name));
    else
        asm_define_label(as, label, NULL);
    label->location = location;
}

void emit_address(struct assembler *as, struct asm_symbol *symbol, uint64_t offset, unsigned size)
{
    const struct expression *base = asm_reference(as, symbol, SPECIFIER_NONE);
    asm_emit_value(as, asm_binary(as, OPERATOR_ADD, base, asm_number(as, (int64_t)offset)), size, NULL);
}

void emit_terminated(struct assembler *as, struct slice text)
{
    asm_emit_bytes(as, text.data, text.size);
    asm_emit_zeros(as, 1);
}

void set_up_debug_tables(struct assembler *as)
{
    as->lines.version = as->options->dwarf_version ? as->options->dwarf_version : NEWEST_DWARF;
    as->lines.current.flags = LINE_IS_STATEMENT;
    as->frames.program.memory = as->memory;
    as->frames.wants_eh_frame = true;
}

bool emit_debug_sections(struct assembler *as)
{
    struct line_state *lines = &as->lines;
    if (!lines->files.count && !as->frames.all.count)
        return false;
    struct asm_symbol *line_table = asm_temporary_symbol(as);
    lines->is_unplaced = false;
    emit_frame_tables(as);
    if (lines->describes_source && lines->sections.count)
        emit_source_description(as, line_table);
    if (lines->files.count)
        emit_line_table(as, line_table);
    return true;
}
