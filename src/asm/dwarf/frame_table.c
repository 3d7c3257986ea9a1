// Writes .debug_frame, as section 6.4 of the DWARF standard describes it, and its variant .eh_frame.
#include "asm/dwarf/dwarf.h"

enum { ADVANCE_LOC = 0x40, ADVANCE_LOC1 = 0x02, ADVANCE_LOC2 = 0x03, ADVANCE_LOC4 = 0x04 };
enum { POINTER_RELATIVE_4_BYTES = 0x1b, EH_ALIGNMENT = 4 };

static struct asm_symbol *emit_common_entry(struct assembler *as, const struct frame *frame, bool is_eh)
{
    const unsigned dwarf = as->debug->version;
    const unsigned version = is_eh || dwarf == 2 ? 1 : dwarf == 3 ? 3 : 4;
    struct asm_symbol *start = asm_label_here(as);
    struct asm_symbol *end = begin_length(as);
    asm_emit_number(as, is_eh ? 0 : UINT32_MAX, DEBUG_OFFSET_SIZE);
    EMIT_BYTES(as, (uint8_t)version);
    emit_terminated(as, slice_of(!is_eh ? "" : frame->is_signal ? "zRS" : "zR"));
    if (version >= 4)
        EMIT_BYTES(as, DEBUG_ADDRESS_SIZE, 0);
    EMIT_BYTES(as, DEBUG_CODE_UNIT, DEBUG_CODE_UNIT); // The units of code and of data offsets.
    if (version > 1)
        emit_leb(as, (int64_t)frame->return_column, false);
    else if (as->options->allow_truncation || check_fits(as, (int64_t)frame->return_column, 1, frame->location))
        EMIT_BYTES(as, (uint8_t)frame->return_column);
    if (is_eh)
        EMIT_BYTES(as, 1, POINTER_RELATIVE_4_BYTES);
    asm_emit_alignment(as, is_eh ? EH_ALIGNMENT : DEBUG_ADDRESS_SIZE);
    end_length(as, end);
    return start;
}

static void emit_advance(struct assembler *as, uint64_t units)
{
    if (units >= ADVANCE_LOC) {
        EMIT_BYTES(as, units <= UINT8_MAX ? ADVANCE_LOC1 : units <= UINT16_MAX ? ADVANCE_LOC2 : ADVANCE_LOC4);
        asm_emit_number(as, units, units <= UINT8_MAX ? 1 : units <= UINT16_MAX ? 2 : 4);
    } else if (units) {
        EMIT_BYTES(as, (uint8_t)(ADVANCE_LOC | units));
    }
}

static void emit_steps(struct assembler *as, const struct frame *frame)
{
    const struct frame_step *steps = as->debug->frame_steps.items;
    uint64_t address = position_offset(frame->start);
    for (size_t i = frame->first_step; i < frame->first_step + frame->step_count; i++) {
        const uint64_t offset = position_offset(steps[i].position);
        const size_t start = i ? steps[i - 1].end : 0;
        emit_advance(as, offset > address ? (offset - address) / DEBUG_CODE_UNIT : 0);
        asm_emit_bytes(as, as->debug->frame_program.data + start, steps[i].end - start);
        address = offset;
    }
}

static const struct expression *distance(struct assembler *as, struct asm_symbol *from, struct asm_symbol *to)
{
    return asm_binary(as, OPERATOR_SUBTRACT, asm_reference(as, to, SPECIFIER_NONE),
                      asm_reference(as, from, SPECIFIER_NONE));
}

static void emit_frame_entry(struct assembler *as, const struct frame *frame, struct asm_symbol *common, bool is_eh,
                             bool is_last)
{
    struct asm_symbol *section = position_section(frame->start)->symbol;
    const uint64_t start = position_offset(frame->start);
    const uint64_t size = position_offset(frame->end) - start;
    struct asm_symbol *end = begin_length(as);
    if (is_eh) {
        asm_emit_value(as, distance(as, common, asm_label_here(as)), DEBUG_OFFSET_SIZE, NULL);
        const struct expression *to_section = distance(as, asm_label_here(as), section);
        asm_emit_value(as, asm_binary(as, OPERATOR_ADD, to_section, asm_number(as, (int64_t)start)), DEBUG_OFFSET_SIZE,
                       NULL);
        asm_emit_number(as, size, DEBUG_OFFSET_SIZE);
        asm_emit_zeros(as, 1); // No augmentation data.
    } else {
        emit_address(as, common, 0, DEBUG_OFFSET_SIZE);
        emit_address(as, section, start, DEBUG_ADDRESS_SIZE);
        asm_emit_number(as, size, DEBUG_ADDRESS_SIZE);
    }
    emit_steps(as, frame);
    asm_emit_alignment(as, is_eh && !is_last ? EH_ALIGNMENT : DEBUG_ADDRESS_SIZE);
    end_length(as, end);
}

// A frame shares the common entry of the one before it, if that says the same.
static void emit_table(struct assembler *as, bool is_eh)
{
    const struct frame *frames = as->debug->frames.items;
    const size_t count = as->debug->frames.count;
    struct asm_symbol *common = NULL;
    enter_debug_section(as, is_eh ? ".eh_frame" : ".debug_frame", is_eh ? SHF_ALLOC : 0);
    for (size_t i = 0; i < count; i++) {
        if (!i || frames[i].return_column != frames[i - 1].return_column ||
            (is_eh &&
             (frames[i].is_signal != frames[i - 1].is_signal || frames[i].is_simple != frames[i - 1].is_simple)))
            common = emit_common_entry(as, &frames[i], is_eh);
        emit_frame_entry(as, &frames[i], common, is_eh, i + 1 == count);
    }
}

void emit_frame_tables(struct assembler *as)
{
    const struct debug_state *debug = as->debug;
    if (!debug->frames.count)
        return;
    const struct frame *last = &debug->frames.items[debug->frames.count - 1];
    if (!last->end.fragment) {
        asm_error_at(as, last->location, "this frame never ends: '.cfi_endproc' is missing");
        return;
    }
    if (debug->wants_eh_frame)
        emit_table(as, true);
    if (debug->wants_debug_frame)
        emit_table(as, false);
}
