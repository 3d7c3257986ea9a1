// Reads the tables that jumps go through.
//
// Nothing states a table's length. It ends where a symbol, code or anything else that the function refers to starts.
// If a word before that leads to no instruction, and is no padding, the table is not understood.
#include "ir/address/tracer.h"

#include "base/bytes.h"
#include "object/elf/relocation.h"

enum { MOST_ENTRIES = 4096 };

static uint64_t next_reference(struct tracer *tracer, struct place table, uint64_t limit, bool is_offset)
{
    tracer->pool.work += tracer->references.count / 16;
    for (size_t i = 0; i < tracer->references.count; i++) {
        const struct place place = tracer->references.items[i].place;
        if (tracer->references.items[i].is_offset == is_offset && place.section == table.section &&
            place.offset > table.offset && place.offset < limit)
            limit = place.offset;
    }
    return limit;
}

static uint64_t table_limit(struct tracer *tracer, struct place table)
{
    const struct section_index *index = section_index(tracer->code, table.section);
    uint64_t limit = table.section->size;
    const size_t next = first_symbol_from(index, table.offset + 1);
    if (next < index->symbols.count)
        limit = index->symbols.items[next]->value;
    // The end of the variable or function that holds it.
    const struct object_symbol *holder = next ? index->symbols.items[next - 1] : NULL;
    if (holder && holder->size > table.offset - holder->value && holder->size < limit - holder->value)
        limit = holder->value + holder->size;
    return next_reference(tracer, table, limit, false);
}

static bool is_reached(const struct tracer *tracer, struct place place)
{
    const uint8_t *word = word_at(tracer, place);
    return word && *word & WORD_IS_REACHED;
}

static bool is_padding(struct tracer *tracer, struct place place, uint64_t limit)
{
    for (; limit - place.offset >= 4 && !is_reached(tracer, place); place.offset += 4, tracer->pool.work++) {
        const char *const bytes = place.section->data + place.offset;
        struct instruction word;
        if (relocation_at(tracer->code, place) ||
            (load32(bytes) &&
             !(decode_instruction(&tracer->target, bytes, 4, &word) && instruction_has_trait(&word, TRAIT_PADDING))))
            return false;
    }
    return true;
}

// Where the entry at `field` leads, if that is an instruction.
static struct place entry_target(const struct tracer *tracer, struct place field, unsigned size,
                                 const struct scalar_value *base)
{
    const struct code_object *code = tracer->code;
    const struct object_relocation *relocation = relocation_at(code, field);
    const enum relocation_formula formula = relocation ? relocation_kind(relocation->type)->formula : FORMULA_NONE;
    const char *const bytes = field.section->data + field.offset;
    struct place target = {0};
    if (base && !relocation)
        target = place_at_distance(code, place_of(base), size == 8 ? (int64_t)load64(bytes) : (int32_t)load32(bytes));
    else if (base ? formula == FORMULA_RELATIVE && base->section == field.section
                  : relocation && formula != FORMULA_RELATIVE)
        target = relocation_destination(code, relocation, base ? (int64_t)field.offset - base->number : 0).place;
    if (!target.section || !is_in_code(code, target) || target.offset % 4)
        return (struct place){0};
    struct instruction first;
    const size_t left = target.section->size - target.offset;
    return decode_instruction(&tracer->target, target.section->data + target.offset, left, &first) ? target
                                                                                                   : (struct place){0};
}

static bool is_constant(const struct object_section *section)
{
    return !(section->flags & SHF_WRITE) || slice_starts_with(section->name, ".data.rel.ro");
}

static void add_entry(struct tracer *tracer, struct place field, uint8_t size, const struct scalar_value *base,
                      struct place target)
{
    add_value(&tracer->pool, address_of((struct destination){.place = target}));
    if (base && tracer->out)
        *VECTOR_PUSH(tracer->memory, tracer->out->distances) = (struct distance){
            .user = current_place(tracer),
            .from = place_of(base),
            .to = target,
            .field = field,
            .reader_size = base->size,
            .field_size = size,
            .holder = HELD_BY_TABLE,
            .part = PART_WHOLE,
        };
}

// Returns whether it is sure to have found all the entries.
static bool add_entries(struct tracer *tracer, struct place table, uint8_t size, const struct scalar_value *base)
{
    uint64_t limit = table_limit(tracer, table);
    const uint64_t first_read = next_reference(tracer, table, limit, true);
    struct place field = table;
    for (size_t count = 0; count < MOST_ENTRIES && limit - field.offset >= size && !is_reached(tracer, field);
         count++) {
        const struct place target = entry_target(tracer, field, size, base);
        const bool follows_start = target.section == table.section && target.offset >= table.offset;
        if (!target.section || (follows_start && target.offset < field.offset + size)) {
            limit = first_read < limit ? first_read : limit;
            break;
        }
        // What is also loaded by itself may be an entry or other data.
        if (field.offset + size > first_read)
            return false;
        if (follows_start && target.offset < limit)
            limit = target.offset;
        add_entry(tracer, field, size, base, target);
        field.offset += size;
    }
    // Until the values are final, the code after the table may not have been reached.
    return field.offset > table.offset && (!tracer->out || is_padding(tracer, field, limit));
}

static bool add_lone_entry(struct tracer *tracer, struct place field, uint8_t size, const struct scalar_value *base)
{
    const struct place target =
        field.section->size - field.offset >= size ? entry_target(tracer, field, size, base) : (struct place){0};
    if (target.section)
        add_entry(tracer, field, size, base, target);
    return target.section;
}

void add_table_targets(struct tracer *tracer, const struct scalar_value *entry, const struct scalar_value *base)
{
    const struct place table = place_of(entry);
    tracer->has_table = true;
    if (table.section->data &&
        (entry->flags & VALUE_IS_INDEXED ? add_entries : add_lone_entry)(tracer, table, entry->size, base) &&
        is_constant(table.section))
        return;
    struct scalar_value rest = base ? *base : (struct scalar_value){0};
    rest.flags |= base ? VALUE_IS_INDEXED : 0;
    add_value(&tracer->pool, rest);
}
