// Lines for instructions. An address in another function or in data is written as its name. One in the same function is
// written as a label, which the line's key leaves out: the comparison checks that both labels are the same line.
#include "info/diff/lines.h"

#include "base/bytes.h"
#include "base/search.h"
#include "base/sort.h"
#include "codec/unused_sources.h"
#include "info/places.h"
#include "ir/address/addresses.h"
#include "syntax/print.h"

#include <inttypes.h>
#include <xxhash.h>

enum { LITERAL_OFFSET = 4, LONGEST_NAME = 2000 };

// The instruction at `offset` holds an address.
struct pointer {
    uint64_t offset;
    struct place to;
    const struct object_relocation *relocation; // If `to` is not known.
    const char *part;
};

struct label {
    uint64_t offset;
    size_t line;
};

struct code_reader {
    const struct code_object *code;
    const struct function *function;
    struct lines *lines;
    uint64_t end, base;
    struct target target;
    VECTOR(struct pointer) pointers;
    VECTOR(struct label) labels;
    struct buffer name;
};

static bool is_inside(const struct code_reader *reader, struct place place)
{
    return place.section == reader->function->section && place.offset >= reader->function->start &&
           place.offset <= reader->end;
}

// Both structs start with their offset.
static int compare_offsets(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void add_pointer(struct code_reader *reader, struct pointer pointer)
{
    *VECTOR_PUSH(reader->name.memory, reader->pointers) = pointer;
    if (is_inside(reader, pointer.to))
        *VECTOR_PUSH(reader->name.memory, reader->labels) = (struct label){pointer.to.offset, NO_PARTNER};
}

static void find_pointers(struct code_reader *reader)
{
    static const char parts[][4] = {[PART_LOW] = "@lo", [PART_HIGH] = "@hi", [PART_WHOLE] = ""};
    struct addresses found = {0};
    find_addresses(reader->name.memory, reader->code, reader->function, &found);
    for (size_t i = 0; i < found.branches.count; i++)
        add_pointer(reader, (struct pointer){found.branches.items[i].place.offset, found.branches.items[i].to,
                                             relocation_at(reader->code, found.branches.items[i].place), ""});
    for (size_t i = 0; i < found.distances.count; i++) {
        const struct distance *distance = &found.distances.items[i];
        if (distance->holder == HELD_BY_LITERAL && is_inside(reader, distance->field))
            add_pointer(reader, (struct pointer){distance->field.offset - LITERAL_OFFSET, distance->to,
                                                 relocation_at(reader->code, distance->field), parts[distance->part]});
        else if (distance->holder == HELD_BY_PREFETCH)
            add_pointer(reader, (struct pointer){distance->user.offset, distance->to, NULL, ""});
    }
    free_addresses(reader->name.memory, &found);
    sort_unless_sorted(reader->pointers.items, reader->pointers.count, sizeof(struct pointer), compare_offsets);
    sort_unless_sorted(reader->labels.items, reader->labels.count, sizeof(struct label), compare_offsets);
}

static size_t first_label_from(const struct code_reader *reader, uint64_t offset)
{
    return PARTITION_POINT(reader->labels.count, i, reader->labels.items[i].offset < offset);
}

// A label inside an instruction comes before it, and says how far in it lies.
static void add_labels(struct code_reader *reader, uint64_t at, uint64_t size)
{
    struct lines *lines = reader->lines;
    for (size_t i = first_label_from(reader, at);
         i < reader->labels.count && reader->labels.items[i].offset < at + size; i++) {
        struct label *label = &reader->labels.items[i];
        if (i && label[-1].offset == label->offset)
            continue;
        const size_t start = lines->text.size;
        buffer_printf(&lines->text, ".L_%" PRIx64 ":", reader->base + label->offset);
        label->line = lines->list.count;
        end_line(lines, start, reader->base + at);
        lines->keys.items[label->line] = label->offset - at;
    }
}

static void append_instruction(const struct code_reader *reader, const struct instruction *instruction,
                               const char *bytes, struct slice symbol)
{
    struct buffer *text = &reader->lines->text;
    char *const start = buffer_reserve(text, PRINT_CAPACITY + PRINT_SYMBOL_USES * symbol.size);
    char *end = symbol.size ? print_instruction(&reader->target, instruction, symbol, start) : NULL;
    if (!end)
        end = print_instruction_exact(&reader->target, instruction, symbol, EXACT_WAVESMITH, start);
    buffer_commit(text, end ? end : print_instruction(&reader->target, instruction, symbol, start));
    for (size_t at = 0; !end && at < instruction->size; at += 4)
        buffer_printf(text, "%s %08" PRIx32, at ? "" : " ;", load32(bytes + at));
}

static struct slice name_of(struct code_reader *reader, const struct pointer *pointer)
{
    reader->name.size = 0;
    if (is_inside(reader, pointer->to))
        buffer_append_text(&reader->name, ".L");
    else if (pointer->to.section)
        append_place_name(&reader->name, reader->code, pointer->to);
    else if (pointer->relocation)
        append_target_name(&reader->name, reader->code, pointer->relocation);
    if (reader->name.size > LONGEST_NAME) {
        const uint64_t hash = XXH3_64bits(reader->name.data, reader->name.size);
        reader->name.size = LONGEST_NAME;
        buffer_printf(&reader->name, "...%016" PRIx64, hash);
    }
    buffer_append_text(&reader->name, reader->name.size ? pointer->part : "");
    return buffer_slice(&reader->name);
}

static void add_instruction(struct code_reader *reader, const struct instruction *instruction, uint64_t at)
{
    struct lines *lines = reader->lines;
    const char *const bytes = reader->function->section->data + at;
    const size_t index = PARTITION_POINT(reader->pointers.count, i, reader->pointers.items[i].offset < at);
    struct pointer pointer = {.part = ""};
    if (index < reader->pointers.count && reader->pointers.items[index].offset == at)
        pointer = reader->pointers.items[index];
    else if (instruction->size > LITERAL_OFFSET)
        pointer.relocation =
            relocation_at(reader->code, (struct place){reader->function->section, at + instruction->size - 4});
    const size_t start = lines->text.size;
    buffer_append_char(&lines->text, '\t');
    append_instruction(reader, instruction, bytes, name_of(reader, &pointer));
    end_line(lines, start, reader->base + at);
    if (!is_inside(reader, pointer.to))
        return;
    // The key stays, and the text gets the label's address. For now the line holds the label's place in their list.
    struct line *line = &lines->list.items[lines->list.count - 1];
    reader->name.size = 0;
    buffer_printf(&reader->name, ".L_%" PRIx64 "%s", reader->base + pointer.to.offset, pointer.part);
    lines->text.size = start + 1;
    append_instruction(reader, instruction, bytes, buffer_slice(&reader->name));
    line->size = lines->text.size - start;
    line->label = first_label_from(reader, pointer.to.offset);
}

static void add_bytes(struct code_reader *reader, uint64_t at, size_t size)
{
    const size_t start = reader->lines->text.size;
    for (size_t i = 0; i < size; i++)
        buffer_printf(&reader->lines->text, "%s0x%02x", i ? ", " : "\t.byte ",
                      (uint8_t)reader->function->section->data[at + i]);
    end_line(reader->lines, start, reader->base + at);
}

void add_code_lines(struct lines *lines, const struct code_object *code, const struct function *function)
{
    if (!function->section->data)
        return;
    struct code_reader reader = {code,
                                 function,
                                 lines,
                                 unpadded_end(code, function),
                                 section_index(code, function->section)->address,
                                 .name.memory = lines->text.memory};
    function_target(code, function, &reader.target);
    target_apply_attributes(&reader.target, SLICE("+real-true16"), &(struct target_error){0});
    target_set_feature(&reader.target, FEATURE_ZERO_UNUSED_SOURCES, true);
    if (!function->is_data)
        find_pointers(&reader);
    const size_t first = lines->list.count;
    for (uint64_t at = function->start, size; at < reader.end; at += size) {
        struct instruction instruction;
        const uint64_t left = reader.end - at;
        const bool is_known =
            !function->is_data && decode_instruction(&reader.target, function->section->data + at, left, &instruction);
        size = is_known ? instruction.size : left < 4 ? left : 4;
        add_labels(&reader, at, size);
        if (is_known) {
            // Assemblers fill unused source fields differently, which changes no meaning.
            clear_unused_sources(&instruction);
            add_instruction(&reader, &instruction, at);
        } else {
            add_bytes(&reader, at, size);
        }
    }
    add_labels(&reader, reader.end, 1);
    for (struct line *line = lines->list.items + first;
         first < lines->list.count && line < lines->list.items + lines->list.count; line++)
        line->label = line->label < reader.labels.count ? reader.labels.items[line->label].line : NO_PARTNER;
}
