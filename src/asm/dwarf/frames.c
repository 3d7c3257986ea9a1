// The .cfi directives. Each becomes its call frame instruction at once; only the advances between them wait for layout.
#include "asm/directives/directive.h"
#include "asm/dwarf/dwarf.h"
#include "asm/keyword.h"
#include "isa/generated_tables.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_OPERANDS = 3, SHORT_REGISTER_LIMIT = 64, PROGRAM_COUNTER = 16 };

// DW_CFA_*, and above them the directives that have no opcode of their own.
enum frame_opcode {
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_WINDOW_SAVE = 0x2d,
    CFA_LLVM_DEF_ASPACE_CFA = 0x30,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    ADJUST_CFA_OFFSET,
    RELATIVE_OFFSET,
    RETURN_COLUMN,
    SIGNAL_FRAME,
};

// A variant holds the opcode, the number of operands, and how many of those come first and are registers.
#define RULE(opcode, operands, registers) ((opcode) | (operands) << 8 | (registers) << 12)

static struct frame *open_frame(struct assembler *as)
{
    const struct frame_state *state = &as->frames;
    struct frame *last = state->all.count ? &state->all.items[state->all.count - 1] : NULL;
    return last && !last->end.fragment ? last : NULL;
}

struct frame *require_frame(struct assembler *as)
{
    struct frame *frame = open_frame(as);
    if (!frame)
        asm_error(as, as->statement, "this directive may stand only between .cfi_startproc and .cfi_endproc");
    else if (position_section(frame->start) != as->sections.current->section)
        asm_error(as, as->statement, "this directive must stand in the section of its .cfi_startproc");
    else
        return frame;
    return NULL;
}

void list_frame_directive(struct assembler *as, const int64_t *operands, size_t count)
{
    if (!as->listing)
        return;
    asm_list(as, "\t%s", find_keyword(as, scan_name(as->statement))->directive->name);
    for (size_t i = 0; i < count; i++)
        asm_list(as, "%s %" PRId64, i ? "," : "", operands[i]);
}

// register = REGISTER | expression
bool read_frame_register(struct assembler *as, int64_t *out)
{
    const struct slice name = scan_name(asm_peek(as));
    for (size_t i = 0; name.size && i < DWARF_REGISTER_ROWS; i++) {
        const struct dwarf_register_row *row = &dwarf_register_table[i];
        if (!slice_starts_with(name, row->name))
            continue;
        const char *digits = name.data + strlen(row->name);
        char *end = (char *)digits;
        const uint64_t index = row->count && char_is(*digits, CHAR_DIGIT) ? strtoull(digits, &end, 10) - row->first : 0;
        if (end == name.data + name.size && (!row->count || (end > digits && index < row->count))) {
            as->cursor = end;
            *out = row->number + (int64_t)index;
            return true;
        }
    }
    return asm_read_number(as, out) && (*out >= 0 || asm_error(as, name.data, "a register number cannot be negative"));
}

void append_leb(struct buffer *program, int64_t value, bool is_signed)
{
    char bytes[LONGEST_LEB];
    buffer_append(program, bytes, write_leb(value, is_signed, 1, bytes));
}

void end_frame_step(struct assembler *as, struct frame *frame)
{
    *ASM_PUSH(as, as->frames.steps) = (struct frame_step){asm_here(as), as->frames.program.size};
    frame->step_count++;
}

static bool append_saved_at(struct assembler *as, enum frame_opcode opcode, int64_t number, int64_t offset)
{
    struct buffer *program = &as->frames.program;
    if (offset % DEBUG_CODE_UNIT && !as->options->allow_truncation)
        return asm_error(as, as->statement, "the offset %" PRId64 " is no multiple of 4", offset);
    offset /= DEBUG_CODE_UNIT;
    if (opcode == CFA_OFFSET && offset >= 0 && number < SHORT_REGISTER_LIMIT) {
        buffer_append_char(program, (char)(CFA_OFFSET | number));
    } else {
        const int unsigned_form = opcode == CFA_OFFSET ? CFA_OFFSET_EXTENDED : CFA_VAL_OFFSET;
        const int signed_form = opcode == CFA_OFFSET ? CFA_OFFSET_EXTENDED_SF : CFA_VAL_OFFSET_SF;
        buffer_append_char(program, (char)(offset < 0 ? signed_form : unsigned_form));
        append_leb(program, number, false);
    }
    append_leb(program, offset, offset < 0);
    return true;
}

static bool append_rule(struct assembler *as, struct frame *frame, enum frame_opcode opcode, int64_t *operands,
                        size_t count)
{
    struct buffer *program = &as->frames.program;
    if (opcode == ADJUST_CFA_OFFSET) {
        apply_operator(OPERATOR_ADD, frame->cfa_offset, operands[0], &operands[0]);
        opcode = CFA_DEF_CFA_OFFSET;
    } else if (opcode == RELATIVE_OFFSET) {
        apply_operator(OPERATOR_SUBTRACT, operands[1], frame->cfa_offset, &operands[1]);
        opcode = CFA_OFFSET;
    }
    if (opcode == CFA_OFFSET || opcode == CFA_VAL_OFFSET)
        return append_saved_at(as, opcode, operands[0], operands[1]);
    if (opcode == CFA_RESTORE && operands[0] < SHORT_REGISTER_LIMIT) {
        buffer_append_char(program, (char)(CFA_RESTORE | operands[0]));
        return true;
    }
    if (opcode == CFA_DEF_CFA_OFFSET || opcode == CFA_DEF_CFA || opcode == CFA_LLVM_DEF_ASPACE_CFA)
        frame->cfa_offset = operands[opcode != CFA_DEF_CFA_OFFSET];
    buffer_append_char(program, (char)(opcode == CFA_RESTORE ? CFA_RESTORE_EXTENDED : opcode));
    for (size_t i = 0; i < count; i++)
        append_leb(program, operands[i], false);
    return true;
}

// .cfi_RULE [register] (',' (register | expression))*
static bool handle_rule(struct assembler *as, int rule)
{
    const enum frame_opcode opcode = (enum frame_opcode)(rule & UINT8_MAX);
    const size_t count = (size_t)rule >> 8 & 15;
    const size_t registers = (size_t)rule >> 12;
    struct frame *frame = require_frame(as);
    int64_t operands[MOST_OPERANDS] = {0};
    if (!frame)
        return false;
    for (size_t i = 0; i < count; i++)
        if ((i && !asm_expect(as, ',')) || !(i < registers ? read_frame_register : asm_read_number)(as, &operands[i]))
            return false;
    if (!asm_expect_end(as))
        return false;
    list_frame_directive(as, operands, count);
    asm_list(as, "\n");
    frame->has_return_column |= opcode == RETURN_COLUMN;
    if (opcode == RETURN_COLUMN)
        frame->return_column = (uint64_t)operands[0];
    else if (opcode == SIGNAL_FRAME)
        frame->is_signal = true;
    else if (append_rule(as, frame, opcode, operands, count))
        end_frame_step(as, frame);
    return true;
}

// .cfi_escape expression (',' expression)*
static bool handle_escape(struct assembler *as, int variant)
{
    (void)variant;
    struct frame *frame = require_frame(as);
    if (!frame)
        return false;
    struct buffer *program = &as->frames.program;
    const size_t start = program->size;
    do {
        const char *where = asm_peek(as);
        int64_t byte;
        if (!asm_read_number(as, &byte) ||
            !(as->options->allow_truncation || check_fits(as, byte, 1, asm_glance(as, where))))
            return false;
        buffer_append_char(program, (char)byte);
    } while (asm_accept(as, ','));
    end_frame_step(as, frame);
    for (size_t i = start; i < program->size; i++)
        asm_list(as, "%s 0x%02x", i > start ? "," : "\t.cfi_escape", (unsigned char)program->data[i]);
    asm_list(as, "\n\n");
    return asm_expect_end(as);
}

// (.cfi_personality | .cfi_lsda) encoding [',' name]
static bool handle_pointer(struct assembler *as, int is_personality)
{
    struct frame *frame = require_frame(as);
    const char *where = asm_peek(as);
    int64_t encoding;
    if (!frame || !asm_read_number(as, &encoding))
        return false;
    if (encoding == POINTER_OMITTED) {
        asm_list(as, "\n");
        return asm_expect_end(as);
    }
    if (!frame_pointer_size(encoding))
        return asm_error(as, where, "%#" PRIx64 " is no encoding of a pointer; the usual one is 0x1b", encoding);
    struct asm_symbol *symbol = asm_expect(as, ',') ? asm_read_symbol(as) : NULL;
    if (!symbol || !asm_expect_end(as))
        return false;
    *(is_personality ? &frame->personality : &frame->lsda) = (struct frame_pointer){symbol, (uint8_t)encoding};
    list_frame_directive(as, &encoding, 1);
    asm_list_symbol(as, ", ", symbol, "\n");
    return true;
}

// .cfi_label name
static bool handle_label(struct assembler *as, int variant)
{
    (void)variant;
    struct frame *frame = require_frame(as);
    struct asm_symbol *label = frame ? asm_read_symbol(as) : NULL;
    if (!label || !asm_expect_end(as))
        return false;
    end_frame_step(as, frame);
    as->frames.steps.items[as->frames.steps.count - 1].label = label;
    asm_list_symbol(as, "\t.cfi_label ", label, "\n");
    return true;
}

// .cfi_startproc ['simple']
static bool handle_start(struct assembler *as, int variant)
{
    (void)variant;
    const bool is_simple = asm_accept_word(as, "simple");
    if (!asm_expect_end(as))
        return false;
    if (open_frame(as))
        return asm_error(as, as->statement, "the frame before this one needs its .cfi_endproc first");
    *ASM_PUSH(as, as->frames.all) = (struct frame){.start = asm_here(as),
                                                   .first_step = as->frames.steps.count,
                                                   .return_column = PROGRAM_COUNTER,
                                                   .is_simple = is_simple,
                                                   .location = asm_locate(as, as->statement)};
    asm_list(as, "\t.cfi_startproc%s\n", is_simple ? " simple" : "");
    return true;
}

static bool handle_end(struct assembler *as, int variant)
{
    (void)variant;
    struct frame *frame = require_frame(as);
    if (!frame)
        return false;
    frame->end = asm_here(as);
    asm_list(as, "\t.cfi_endproc\n");
    return asm_expect_end(as);
}

// .cfi_sections [NAME (',' NAME)*]
static bool handle_sections(struct assembler *as, int variant)
{
    (void)variant;
    struct frame_state *state = &as->frames;
    state->wants_eh_frame = state->wants_debug_frame = false;
    for (bool has_more = !asm_at_end(as); has_more; has_more = asm_accept(as, ',')) {
        if (asm_accept_word(as, ".eh_frame"))
            state->wants_eh_frame = true;
        else if (asm_accept_word(as, ".debug_frame"))
            state->wants_debug_frame = true;
        else
            return asm_expected(as, ".eh_frame or .debug_frame");
    }
    asm_list(as, "\t.cfi_sections %s%s%s\n", state->wants_eh_frame ? ".eh_frame" : "",
             state->wants_eh_frame && state->wants_debug_frame ? ", " : "",
             state->wants_debug_frame ? ".debug_frame" : "");
    return asm_expect_end(as);
}

const struct directive debug_frame_directives[] = {
    {".cfi_startproc", handle_start, 0},
    {".cfi_endproc", handle_end, 0},
    {".cfi_sections", handle_sections, 0},
    {".cfi_escape", handle_escape, 0},
    {".cfi_personality", handle_pointer, true},
    {".cfi_lsda", handle_pointer, false},
    {".cfi_label", handle_label, 0},
    {".cfi_def_cfa", handle_rule, RULE(CFA_DEF_CFA, 2, 1)},
    {".cfi_def_cfa_offset", handle_rule, RULE(CFA_DEF_CFA_OFFSET, 1, 0)},
    {".cfi_def_cfa_register", handle_rule, RULE(CFA_DEF_CFA_REGISTER, 1, 1)},
    {".cfi_adjust_cfa_offset", handle_rule, RULE(ADJUST_CFA_OFFSET, 1, 0)},
    {".cfi_llvm_def_aspace_cfa", handle_rule, RULE(CFA_LLVM_DEF_ASPACE_CFA, 3, 1)},
    {".cfi_offset", handle_rule, RULE(CFA_OFFSET, 2, 1)},
    {".cfi_rel_offset", handle_rule, RULE(RELATIVE_OFFSET, 2, 1)},
    {".cfi_val_offset", handle_rule, RULE(CFA_VAL_OFFSET, 2, 1)},
    {".cfi_register", handle_rule, RULE(CFA_REGISTER, 2, 2)},
    {".cfi_restore", handle_rule, RULE(CFA_RESTORE, 1, 1)},
    {".cfi_undefined", handle_rule, RULE(CFA_UNDEFINED, 1, 1)},
    {".cfi_same_value", handle_rule, RULE(CFA_SAME_VALUE, 1, 1)},
    {".cfi_remember_state", handle_rule, RULE(CFA_REMEMBER_STATE, 0, 0)},
    {".cfi_restore_state", handle_rule, RULE(CFA_RESTORE_STATE, 0, 0)},
    {".cfi_window_save", handle_rule, RULE(CFA_WINDOW_SAVE, 0, 0)},
    {".cfi_return_column", handle_rule, RULE(RETURN_COLUMN, 1, 1)},
    {".cfi_signal_frame", handle_rule, RULE(SIGNAL_FRAME, 0, 0)},
    {0},
};
