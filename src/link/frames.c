// .eh_frame sections of several inputs. As in lld, each distinct common entry (CIE) is kept once, with the entries of
// all its functions (FDEs) after it, and the entry of a function that the link leaves out goes with that function.
//
// The records stay in their input sections, where the relocations are applied. Each becomes a chunk of the output.
#include "link/state.h"

#include "base/bytes.h"

enum { LENGTH_SIZE = 4, HEADER_SIZE = 8 }; // The header holds the length, and 0 or the distance back to the CIE.

struct frame_record {
    struct chunk *input;
    size_t piece; // Its index in the input's pieces.
    struct slice bytes;
    const struct object_relocation *relocation; // The first one: of the function, or of a CIE's personality routine.
    struct common_entry *common;                // For a CIE, the one that is kept in its place.
};

struct common_entry {
    const struct frame_record *record;
    VECTOR(const struct frame_record *) functions;
};

struct frame_table {
    struct linker *linker;
    struct name_map by_contents;
    VECTOR(struct common_entry *) commons;
};

// The size of the record at that offset; 0 at the end of the table, and SIZE_MAX if it does not fit.
static size_t record_size(const struct object_section *section, uint64_t offset)
{
    if (section->size - offset < LENGTH_SIZE)
        return offset == section->size ? 0 : SIZE_MAX;
    const uint64_t size = LENGTH_SIZE + (uint64_t)load32(section->data + offset);
    return size == LENGTH_SIZE ? 0 : size < HEADER_SIZE || size > section->size - offset ? SIZE_MAX : size;
}

// Gives the chunk a piece for each record, and one for its end. False if the section is no table of frames.
static bool split_into_records(struct linker *linker, struct chunk *chunk)
{
    const struct object_section *section = chunk->source;
    if (!section->data)
        return false;
    for (uint64_t offset = 0, size = 1; size; offset += size) {
        if ((size = record_size(section, offset)) == SIZE_MAX)
            return false;
        *VECTOR_PUSH(linker->memory, chunk->pieces) = (struct merged_piece){.from = offset, .is_left_out = true};
        const uint64_t distance = size ? load32(section->data + offset + LENGTH_SIZE) : 0;
        const uint64_t common = offset + LENGTH_SIZE - distance;
        if (distance && (common >= offset || chunk->pieces.items[piece_holding(chunk, common)].from != common ||
                         load32(section->data + common + LENGTH_SIZE)))
            return false;
    }
    return true;
}

static const struct link_symbol *symbol_of(const struct link_input *input, const struct frame_record *record)
{
    const struct object_symbol *symbol = record->relocation ? record->relocation->symbol : NULL;
    return symbol ? input->symbols[symbol->ordinal] : NULL;
}

static struct common_entry *find_common_entry(struct frame_table *table, const struct link_input *input,
                                              const struct frame_record *record)
{
    struct memory *memory = table->linker->memory;
    const uint64_t personality[] = {(uintptr_t)symbol_of(input, record),
                                    record->relocation ? (uint64_t)record->relocation->addend : 0};
    struct buffer key = {.memory = memory};
    buffer_append_slice(&key, record->bytes);
    buffer_append(&key, personality, sizeof personality);
    void **slot = name_map_slot(memory, &table->by_contents, buffer_slice(&key));
    if (!*slot) {
        struct common_entry *common = *slot = *VECTOR_PUSH(memory, table->commons) =
            MEMORY_NEW(memory, struct common_entry);
        common->record = record;
    }
    return *slot;
}

static bool has_function(const struct link_input *input, const struct frame_record *record)
{
    const struct object_symbol *symbol = record->relocation ? record->relocation->symbol : NULL;
    return symbol && symbol->section && input->chunks[symbol->section->ordinal].output;
}

static void sort_records(struct frame_table *table, const struct link_input *input, struct chunk *chunk)
{
    const struct object_section *section = chunk->source;
    const struct merged_piece *pieces = chunk->pieces.items;
    struct frame_record *records = MEMORY_ARRAY(table->linker->memory, struct frame_record, chunk->pieces.count);
    for (size_t i = section->relocations.count; i-- > 0;)
        records[piece_holding(chunk, section->relocations.items[i].offset)].relocation = &section->relocations.items[i];
    for (size_t i = 0; i + 1 < chunk->pieces.count; i++) {
        struct frame_record *record = &records[i];
        record->input = chunk;
        record->piece = i;
        record->bytes = slice_between(section->data + pieces[i].from, section->data + pieces[i + 1].from);
        const uint64_t distance = load32(record->bytes.data + LENGTH_SIZE);
        if (!distance) {
            record->common = find_common_entry(table, input, record);
        } else if (has_function(input, record)) {
            struct common_entry *common = records[piece_holding(chunk, pieces[i].from + LENGTH_SIZE - distance)].common;
            *VECTOR_PUSH(table->linker->memory, common->functions) = record;
        }
    }
}

// Returns the offset after the record.
static uint64_t place_record(struct linker *linker, struct output_section *section, const struct frame_record *record,
                             uint64_t offset)
{
    struct chunk *chunk = *VECTOR_PUSH(linker->memory, section->chunks) = MEMORY_NEW(linker->memory, struct chunk);
    *chunk = (struct chunk){.output = section, .size = record->bytes.size, .alignment = 1, .data = record->bytes.data};
    record->input->pieces.items[record->piece].to = offset;
    record->input->pieces.items[record->piece].is_left_out = false;
    return offset + record->bytes.size;
}

void link_merge_frames(struct linker *linker, struct output_section *section)
{
    // A table that is alone, or that cannot be read, is kept as it is, which is always right.
    if (section->chunks.count < 2)
        return;
    for (size_t i = 0; i < section->chunks.count; i++)
        if (!split_into_records(linker, section->chunks.items[i]))
            return;
    struct frame_table table = {.linker = linker};
    struct chunk *start = MEMORY_NEW(linker->memory, struct chunk);
    *start = (struct chunk){.output = section, .alignment = 1};
    for (const struct link_input *input = linker->inputs; input < linker->inputs + linker->input_count; input++) {
        for (struct chunk *chunk = input->chunks; chunk < input->chunks + input->object->sections.count; chunk++) {
            if (chunk->output == section) {
                chunk->merged_into = start;
                sort_records(&table, input, chunk);
            }
        }
    }
    section->chunks.count = 0;
    uint64_t offset = 0;
    for (size_t i = 0; i < table.commons.count; i++) {
        const struct common_entry *common = table.commons.items[i];
        const uint64_t common_offset = offset;
        offset = place_record(linker, section, common->record, offset);
        for (size_t j = 0; j < common->functions.count; j++) {
            const struct frame_record *record = common->functions.items[j];
            store32((char *)record->bytes.data + LENGTH_SIZE, (uint32_t)(offset + LENGTH_SIZE - common_offset));
            offset = place_record(linker, section, record, offset);
        }
    }
}
