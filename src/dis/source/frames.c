// Makes the distances in .eh_frame and its index follow an edit. Section 6.4 of the DWARF standard has the format.
#include "dis/source/parts.h"

#include "base/bytes.h"

#include <inttypes.h>

enum { ADVANCE_LOC = 0x40, OFFSET = 0x80, HIGH_BITS = 0xc0, ADVANCE_LOC1 = 2, ADVANCE_LOC4 = 4 };
enum { FIELD = 4, START_FIELD = 2 * FIELD, SIZE_FIELD = 3 * FIELD, ENTRY_HEAD = 4 * FIELD };

struct frame_reader {
    const struct object_section *section;
    uint64_t at, end; // `at` passes `end` if the record is cut short.
};

static unsigned read_byte(struct frame_reader *reader)
{
    return reader->at++ < reader->end ? (unsigned char)reader->section->data[reader->at - 1] : 0;
}

static uint64_t read_leb(struct frame_reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
        byte = read_byte(reader);
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
    }
    return value;
}

static void skip_block(struct frame_reader *reader)
{
    const uint64_t size = read_leb(reader);
    reader->at = size <= reader->end ? reader->at + size : reader->end + 1;
}

// False for an instruction that is not known. In the table, 'n' is a number and 'b' a block.
static bool skip_operands(struct frame_reader *reader, unsigned opcode)
{
    static const char *const operands[ADVANCE_LOC] = {
        [0x00] = "",   [0x05] = "nn", [0x06] = "n",  [0x07] = "n",  [0x08] = "n",   [0x09] = "nn",
        [0x0a] = "",   [0x0b] = "",   [0x0c] = "nn", [0x0d] = "n",  [0x0e] = "n",   [0x0f] = "b",
        [0x10] = "nb", [0x11] = "nn", [0x12] = "nn", [0x13] = "n",  [0x14] = "nn",  [0x15] = "nn",
        [0x16] = "nb", [0x2d] = "",   [0x2e] = "n",  [0x2f] = "nn", [0x30] = "nnn", [0x31] = "nnn"};
    const char *kinds = opcode < ADVANCE_LOC ? operands[opcode] : (opcode & HIGH_BITS) == OFFSET ? "n" : "";
    for (const char *kind = kinds; kind && *kind; kind++) {
        if (*kind == 'b')
            skip_block(reader);
        else
            read_leb(reader);
    }
    return kinds;
}

// Reads the common entry at `at`. Gives the bytes that one unit of a step stands for, or 0.
static unsigned read_code_unit(const struct object_section *section, uint64_t at, bool *has_augmentation)
{
    enum { LARGEST_UNIT = 16, LONGEST_HEAD = 64 };
    if (at > section->size || section->size - at < ENTRY_HEAD)
        return 0;
    struct frame_reader reader = {section, at + START_FIELD,
                                  section->size - at < LONGEST_HEAD ? section->size : at + LONGEST_HEAD};
    const unsigned version = read_byte(&reader);
    unsigned letter = read_byte(&reader);
    *has_augmentation = letter == 'z';
    while (letter)
        letter = read_byte(&reader);
    reader.at += version >= 4 ? 2 : 0;
    const uint64_t unit = read_leb(&reader);
    return unit <= LARGEST_UNIT ? (unsigned)unit : 0;
}

static struct reference difference(struct point from, struct point to)
{
    return (struct reference){
        .kind = REFERENCE_DIFFERENCE, .from = from, .to = to, .size = FIELD, .part = PART_WHOLE, .is_data = true};
}

// It chooses as a relocation does, so that a function's start, size and steps all count from one label.
static struct point point_in(const struct source *source, const struct object_section *section, uint64_t offset)
{
    return point_at(source, (struct place){section, offset}, ANCHOR_LINKED);
}

// False unless it understands every instruction of the record.
static bool add_steps(struct source *source, struct frame_reader *reader, struct place place, uint64_t end,
                      unsigned unit)
{
    while (reader->at < reader->end) {
        const uint64_t at = reader->at;
        const unsigned opcode = read_byte(reader);
        const bool is_long = opcode >= ADVANCE_LOC1 && opcode <= ADVANCE_LOC4;
        if (!is_long && (opcode & HIGH_BITS) != ADVANCE_LOC) {
            if (!skip_operands(reader, opcode))
                return false;
            continue;
        }
        uint64_t units = is_long ? 0 : opcode - ADVANCE_LOC;
        for (unsigned i = 0; is_long && i < 1U << (opcode - ADVANCE_LOC1); i++)
            units |= (uint64_t)read_byte(reader) << 8 * i;
        if (reader->at > reader->end || units * unit > end - place.offset)
            return false;
        struct reference step = difference(point_in(source, place.section, place.offset),
                                           point_in(source, place.section, place.offset + units * unit));
        step.kind = REFERENCE_FRAME_STEP;
        step.size = (uint8_t)(reader->at - at);
        step.unit = (uint8_t)unit;
        add_reference(source, (struct place){reader->section, at}, step);
        place.offset += units * unit;
    }
    return reader->at == reader->end;
}

// The record from `at` to `end` describes a function. Returns whether it has steps, which can make it grow.
static bool add_function_record(struct source *source, const struct object_section *section, uint64_t at, uint64_t end)
{
    const struct place record = {section, at};
    const struct object_relocation *relocation =
        relocation_at(&source->code, (struct place){section, at + START_FIELD});
    const struct place start = relocation && relocation->type == RELOCATION_REL32
                                   ? place_from_symbol(&source->code, relocation->symbol, relocation->addend)
                                   : (struct place){0};
    const struct function *function = function_at(&source->code, start);
    if (function && function_is_left_out(source, function))
        return false;
    const uint64_t size = load32(section->data + at + SIZE_FIELD);
    if (!start.section || !function || size > start.section->size - start.offset) {
        add_warning(source, record,
                    "this record of .eh_frame describes no code that is known, so it will not follow an edit");
        return false;
    }
    const struct point from = point_in(source, start.section, start.offset);
    const struct point to = end_point(source, (struct place){start.section, start.offset + size});
    add_reference(source, (struct place){section, at + SIZE_FIELD}, difference(from, to));
    const size_t references = source->sections[section->ordinal].references.count;
    bool has_augmentation = false;
    const unsigned unit = read_code_unit(section, at + FIELD - load32(section->data + at + FIELD), &has_augmentation);
    struct frame_reader reader = {section, at + ENTRY_HEAD, end};
    if (has_augmentation)
        skip_block(&reader);
    if (!unit || !add_steps(source, &reader, start, start.offset + size, unit))
        add_assertion(source, record, from, to, "the steps of the next record count on this");
    return source->sections[section->ordinal].references.count > references;
}

// 0 if no whole record starts there.
static uint64_t record_end(const struct object_section *section, uint64_t at)
{
    const uint64_t length = section->size - at >= START_FIELD ? load32(section->data + at) : 0;
    return length >= FIELD && length <= section->size - at - FIELD ? at + FIELD + length : 0;
}

static void add_records(struct source *source, const struct object_section *section)
{
    bool may_grow = false;
    for (uint64_t at = 0, end; (end = record_end(section, at)); at = end)
        if (end - at >= ENTRY_HEAD && load32(section->data + at + FIELD))
            may_grow |= add_function_record(source, section, at, end);
    for (uint64_t at = 0, end; may_grow && (end = record_end(section, at)); at = end) {
        struct point body = point_in(source, section, at);
        body.addend += FIELD;
        add_reference(source, (struct place){section, at}, difference(body, point_in(source, section, end)));
        const uint64_t way_back = load32(section->data + at + FIELD);
        if (way_back && way_back <= at + FIELD)
            add_reference(source, (struct place){section, at + FIELD},
                          difference(point_in(source, section, at + FIELD - way_back), body));
    }
}

// The index as linkers write it: the way to .eh_frame, a count, and pairs of distances from the index itself.
static void add_index(struct source *source, const struct object_section *section)
{
    enum { TABLE = 3 * FIELD, USUAL_ENCODINGS = 0x3b031b01 };
    if (section->size < TABLE || load32(section->data) != USUAL_ENCODINGS) {
        add_warning(source, (struct place){section, 0}, "this index of .eh_frame will not follow an edit");
        return;
    }
    const uint64_t end = TABLE + 2 * FIELD * (uint64_t)load32(section->data + START_FIELD);
    for (uint64_t at = FIELD; at < end && at + FIELD <= section->size; at = at < TABLE ? TABLE : at + FIELD) {
        const struct place from = {section, at < TABLE ? at : 0};
        const struct place to = place_at_distance(&source->code, from, (int32_t)load32(section->data + at));
        if (to.section && !source->sections[to.section->ordinal].is_left_out)
            add_reference(source, (struct place){section, at},
                          difference(point_at(source, from, ANCHOR_LOCAL), point_at(source, to, ANCHOR_LOCAL)));
    }
}

void add_frame_references(struct source *source, const struct object_section *section)
{
    if (section->data && slice_is(section->name, ".eh_frame"))
        add_records(source, section);
    else if (section->data && slice_is(section->name, ".eh_frame_hdr") && source->code.is_linked)
        add_index(source, section);
}

// A step that outgrows its field is preceded by as many of the longest as it takes. Each of those is filled up to a
// word with no-ops, so that the records stay aligned.
void write_frame_step(const struct writer *writer, const struct reference *step)
{
    struct buffer *out = writer->out;
    const unsigned opcode = step->size == 1 ? ADVANCE_LOC : (unsigned char)writer->section->data[step->at];
    const uint64_t most = step->size == 1 ? ADVANCE_LOC - 1 : low_mask(8 * (step->size - 1U));
    if (opcode != ADVANCE_LOC4) {
        buffer_append_text(out, "\t.fill (");
        append_difference(out, writer->source, step->from, step->to, -step->unit);
        buffer_printf(out, ")/%" PRIu64 ", 4, 0x%" PRIx64 "\n", most * step->unit,
                      opcode | most << (step->size == 1 ? 0 : 8));
    }
    if (step->size == 1)
        buffer_printf(out, "\t.byte 0x%x+((", opcode);
    else
        buffer_printf(out, "\t.byte %u\n\t%s ((", opcode,
                      step->size == 2   ? ".byte"
                      : step->size == 3 ? ".short"
                                        : ".long");
    append_difference(out, writer->source, step->from, step->to, 0);
    buffer_printf(out, ")/%u-1)%%%" PRIu64 "+1\n", step->unit, most);
}
