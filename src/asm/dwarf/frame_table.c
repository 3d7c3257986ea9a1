// Writes .debug_frame, as section 6.4 of the DWARF standard describes it, and its variant .eh_frame.
#include "asm/dwarf/dwarf.h"

#include "base/sort.h"

enum { ADVANCE_LOC = 0x40, ADVANCE_LOC1 = 0x02, ADVANCE_LOC2 = 0x03, ADVANCE_LOC4 = 0x04 };
enum { POINTER_RELATIVE_4_BYTES = 0x1b, EH_ALIGNMENT = 4 };

unsigned frame_pointer_size(int64_t encoding)
{
    static const uint8_t sizes[POINTER_FORMAT + 1] = {8, 0, 2, 4, 8, 0, 0, 0, 8, 0, 2, 4, 8};
    return encoding & ~(POINTER_FORMAT | POINTER_RELATIVE | POINTER_INDIRECT) ? 0 : sizes[encoding & POINTER_FORMAT];
}

static const struct expression *distance(struct assembler *as, struct asm_symbol *from, struct asm_symbol *to)
{
    return asm_binary(as, OPERATOR_SUBTRACT, asm_reference(as, to, SPECIFIER_NONE),
                      asm_reference(as, from, SPECIFIER_NONE));
}

static unsigned stored_size(struct frame_pointer pointer)
{
    return pointer.symbol ? frame_pointer_size(pointer.encoding) : 0;
}

static void emit_pointer(struct assembler *as, const struct frame *frame, struct frame_pointer pointer)
{
    const struct expression *value = pointer.encoding & POINTER_RELATIVE
                                         ? distance(as, asm_label_here(as), pointer.symbol)
                                         : asm_reference(as, pointer.symbol, SPECIFIER_NONE);
    add_fixup(as, FIXUP_DATA, asm_here(as), stored_size(pointer), value, NULL)->location = frame->location;
    asm_emit_zeros(as, stored_size(pointer));
}

// Each letter announces a part of the augmentation data.
static void emit_augmentation_string(struct assembler *as, const struct frame *frame)
{
    EMIT_BYTES(as, 'z');
    if (frame->personality.symbol)
        EMIT_BYTES(as, 'P');
    if (frame->lsda.symbol)
        EMIT_BYTES(as, 'L');
    EMIT_BYTES(as, 'R');
    if (frame->is_signal)
        EMIT_BYTES(as, 'S');
}

static void emit_augmentation_data(struct assembler *as, const struct frame *frame)
{
    const struct frame_pointer personality = frame->personality;
    emit_leb(as, 1 + (personality.symbol ? 1 + stored_size(personality) : 0) + (frame->lsda.symbol ? 1 : 0), false);
    if (personality.symbol) {
        EMIT_BYTES(as, personality.encoding);
        emit_pointer(as, frame, personality);
    }
    if (frame->lsda.symbol)
        EMIT_BYTES(as, frame->lsda.encoding);
    EMIT_BYTES(as, POINTER_RELATIVE_4_BYTES);
}

static struct asm_symbol *emit_common_entry(struct assembler *as, const struct frame *frame, bool is_eh)
{
    const unsigned dwarf = as->lines.version;
    const unsigned version = is_eh || dwarf == 2 ? 1 : dwarf == 3 ? 3 : 4;
    struct asm_symbol *start = asm_label_here(as);
    struct asm_symbol *end = begin_length(as);
    asm_emit_number(as, is_eh ? 0 : UINT32_MAX, DEBUG_OFFSET_SIZE);
    EMIT_BYTES(as, (uint8_t)version);
    if (is_eh)
        emit_augmentation_string(as, frame);
    asm_emit_zeros(as, 1);
    if (version >= 4)
        EMIT_BYTES(as, DEBUG_ADDRESS_SIZE, 0);
    EMIT_BYTES(as, DEBUG_CODE_UNIT, DEBUG_CODE_UNIT); // The units of code and of data offsets.
    if (version > 1)
        emit_leb(as, (int64_t)frame->return_column, false);
    else if (as->options->allow_truncation || check_fits(as, (int64_t)frame->return_column, 1, frame->location))
        EMIT_BYTES(as, (uint8_t)frame->return_column);
    if (is_eh)
        emit_augmentation_data(as, frame);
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

static void emit_steps(struct assembler *as, const struct frame *frame, bool is_eh)
{
    const struct frame_step *steps = as->frames.steps.items;
    uint64_t address = position_offset(frame->start);
    for (size_t i = frame->first_step; i < frame->first_step + frame->step_count; i++) {
        const uint64_t offset = position_offset(steps[i].position);
        const size_t start = i ? steps[i - 1].end : 0;
        emit_advance(as, offset > address ? (offset - address) / DEBUG_CODE_UNIT : 0);
        asm_emit_bytes(as, as->frames.program.data + start, steps[i].end - start);
        // Where there are two tables, a label lies in the first.
        if (steps[i].label && (is_eh || !as->frames.wants_eh_frame))
            define_table_label(as, steps[i].label);
        address = offset;
    }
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
        emit_leb(as, stored_size(frame->lsda), false);
        if (frame->lsda.symbol)
            emit_pointer(as, frame, frame->lsda);
    } else {
        emit_address(as, common, 0, DEBUG_OFFSET_SIZE);
        emit_address(as, section, start, DEBUG_ADDRESS_SIZE);
        asm_emit_number(as, size, DEBUG_ADDRESS_SIZE);
    }
    emit_steps(as, frame, is_eh);
    asm_emit_alignment(as, is_eh && !is_last ? EH_ALIGNMENT : DEBUG_ADDRESS_SIZE);
    end_length(as, end);
}

// What a frame's common entry depends on, in the order by which LLVM sorts frames.
struct entry_key {
    struct slice personality;
    uint64_t numbers[5];
    const struct frame *frame;
};

static struct entry_key key_of_frame(const struct frame *frame, bool is_eh)
{
    const uint64_t column = frame->has_return_column ? frame->return_column : UINT64_MAX;
    if (!is_eh)
        return (struct entry_key){SLICE(""), {column, frame->is_simple}, frame};
    return (struct entry_key){frame->personality.symbol ? frame->personality.symbol->name : SLICE(""),
                              {frame->personality.encoding, frame->lsda.symbol ? 1U + frame->lsda.encoding : 0,
                               frame->is_signal, frame->is_simple, column},
                              frame};
}

static int compare_common_entries(const struct entry_key *a, const struct entry_key *b)
{
    const struct slice first = a->personality;
    const struct slice second = b->personality;
    int order = memcmp(first.data, second.data, first.size < second.size ? first.size : second.size);
    order = order ? order : (first.size > second.size) - (first.size < second.size);
    for (size_t i = 0; !order && i < COUNT_OF(a->numbers); i++)
        order = (a->numbers[i] > b->numbers[i]) - (a->numbers[i] < b->numbers[i]);
    return order;
}

static int compare_keys(const void *left, const void *right)
{
    const struct entry_key *a = left;
    const struct entry_key *b = right;
    const int order = compare_common_entries(a, b);
    return order ? order : (a->frame > b->frame) - (a->frame < b->frame);
}

// Frames that can share a common entry follow it together.
static void emit_table(struct assembler *as, bool is_eh)
{
    const size_t count = as->frames.all.count;
    struct entry_key *keys = MEMORY_ARRAY(as->memory, struct entry_key, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of_frame(&as->frames.all.items[i], is_eh);
    sort_unless_sorted(keys, count, sizeof *keys, compare_keys);
    struct asm_symbol *common = NULL;
    enter_debug_section(as, is_eh ? ".eh_frame" : ".debug_frame", is_eh ? SHF_ALLOC : 0);
    for (size_t i = 0; i < count; i++) {
        if (!i || compare_common_entries(&keys[i - 1], &keys[i]))
            common = emit_common_entry(as, keys[i].frame, is_eh);
        emit_frame_entry(as, keys[i].frame, common, is_eh, i + 1 == count);
    }
}

void emit_frame_tables(struct assembler *as)
{
    const struct frame_state *state = &as->frames;
    if (!state->all.count)
        return;
    const struct frame *last = &state->all.items[state->all.count - 1];
    if (!last->end.fragment) {
        asm_error_at(as, last->location, "this frame never ends: '.cfi_endproc' is missing");
        return;
    }
    if (state->wants_eh_frame)
        emit_table(as, true);
    if (state->wants_debug_frame)
        emit_table(as, false);
}
