// Pairs the bytes that a source gave with those that it gives after some insertions.
//
// The instructions of the two texts must be the same, in the same order. Between two of them lie data and padding, and
// of those only one run of padding may have changed its length.
#include "driver/fix/parts.h"

#include "base/bytes.h"
#include "base/search.h"
#include "object/kernels.h"

struct mapper {
    struct memory *memory;
    const struct original *original;
    const struct inspection *fixed;
    const struct insertion *insertions;
    size_t count;
    const struct origin *old, *new; // The next instructions.
    struct section_map *section;
    struct obstacle *reason;
};

static const char other_code[] = "the source would expand to other instructions";

static void free_bytes(const struct original *original, struct place place, size_t size)
{
    if (place.section && original->free_bits[place.section->ordinal])
        memset(original->free_bits[place.section->ordinal] + place.offset, UINT8_MAX, size);
}

// A descriptor may say how much of its kernel to prefetch.
static void free_prefetch_size(const struct original *original, const struct kernel *kernel)
{
    const size_t index = descriptor_field_with_role(&original->inspection->code.target, DESCRIPTOR_ROLE_PREFETCH_SIZE);
    unsigned char *bits = original->free_bits[kernel->descriptor->section->ordinal];
    if (index == DESCRIPTOR_FIELD_ROWS || !bits)
        return;
    const struct descriptor_field_row *field = &descriptor_field_table[index];
    store32(bits + kernel->descriptor->value + field->offset,
            (uint32_t)(low_mask(field->bits.width) << field->bits.low));
}

void study_original(const struct inspection *inspection, struct original *out)
{
    enum { BRANCH_FIELD_SIZE = 2 };
    const struct code_object *code = &inspection->code;
    struct memory *memory = inspection->findings.memory;
    *out = (struct original){.inspection = inspection,
                             .free_bits = MEMORY_ARRAY(memory, unsigned char *, code->object.sections.count)};
    find_all_addresses(memory, code, &out->addresses);
    for (size_t i = 0; i < code->object.sections.count; i++)
        if (code->object.sections.items[i]->data && !describes_code(code->object.sections.items[i]))
            out->free_bits[i] = memory_alloc(memory, code->object.sections.items[i]->size + 1, 1);
    for (size_t i = 0; i < code->kernels.count; i++)
        free_prefetch_size(out, &code->kernels.items[i]);
    for (size_t i = 0; i < out->addresses.branches.count; i++)
        free_bytes(out, out->addresses.branches.items[i].place, BRANCH_FIELD_SIZE);
    for (size_t i = 0; i < out->addresses.distances.count; i++)
        free_bytes(out, out->addresses.distances.items[i].field, out->addresses.distances.items[i].field_size);
}

bool is_padding_word(const struct code_object *code, struct place place)
{
    struct instruction word;
    return place.section->data && place.section->size - place.offset >= 4 &&
           decode_instruction(&code->target, place.section->data + place.offset, 4, &word) &&
           instruction_has_trait(&word, TRAIT_PADDING);
}

static bool is_filler(const struct code_object *code, struct place place, uint64_t end)
{
    while (place.section->data && place.offset < end) {
        const bool is_word = end - place.offset >= 4 && is_padding_word(code, place);
        if (!is_word && place.section->data[place.offset])
            return false;
        place.offset += is_word ? 4 : 1;
    }
    return true;
}

static bool is_same_byte(const struct mapper *mapper, uint64_t old, uint64_t new)
{
    const struct section_map *section = mapper->section;
    const unsigned difference = (unsigned char)(section->old->data[old] ^ section->new->data[new]);
    return !(difference & ~(unsigned)mapper->original->free_bits[section->old->ordinal][old]);
}

static void add_move(struct mapper *mapper, struct moved_bytes move)
{
    struct section_map *section = mapper->section;
    const struct moved_bytes *last = &section->moves.items[section->moves.count - 1];
    if (move.inserted || move.new_start - move.old_start != last->new_start - last->old_start)
        *VECTOR_PUSH(mapper->memory, section->moves) = move;
}

static bool refuse(const struct mapper *mapper, const char *text, const struct origin *culprit)
{
    *mapper->reason = (struct obstacle){text, {culprit ? mapper->section->old : NULL, culprit ? culprit->offset : 0}};
    return false;
}

// What lies between two instructions. Data counts as lying after the padding where it could as well be a part of it.
static bool map_gap(struct mapper *mapper, uint64_t old, uint64_t old_end, uint64_t new, uint64_t new_end)
{
    const struct section_map *section = mapper->section;
    while (old_end > old && new_end > new && is_same_byte(mapper, old_end - 1, new_end - 1))
        old_end--, new_end--;
    // Padding comes in whole words, of which the last bytes may look like those of something else.
    const uint64_t rest = (old_end - new_end) % 4 || (old_end == old && new_end == new) ? 0 : -old_end % 4;
    if (section->old->size - old_end >= rest && section->new->size - new_end >= rest)
        old_end += rest, new_end += rest;
    while (old < old_end && new < new_end && is_same_byte(mapper, old, new))
        old++, new++;
    const uint64_t split = (old - new) % 4 || (old == old_end && new == new_end) || old_end % 4 ? 0 : old % 4;
    if (!is_filler(&mapper->original->inspection->code, (struct place){section->old, old - split}, old_end) ||
        !is_filler(&mapper->fixed->code, (struct place){section->new, new - split}, new_end))
        return refuse(mapper, "it would change data that depends on the size of the code", NULL);
    add_move(mapper, (struct moved_bytes){old_end, new_end, 0});
    return true;
}

static const struct insertion *insertion_of(const struct mapper *mapper, const struct origin *origin)
{
    const struct insertion *insertions = mapper->insertions;
    if (location_parent(origin->location).source)
        return NULL;
    const char *const where = origin->location.where;
    const size_t found = PARTITION_POINT(mapper->count, i, insertions[i].text.data + insertions[i].text.size <= where);
    return found < mapper->count && insertions[found].text.data <= where ? &insertions[found] : NULL;
}

static bool is_in_section(const struct inspection *inspection, const struct origin *origin, size_t section)
{
    return origin < inspection->origins.items + inspection->origins.count && origin->section == section;
}

static bool map_section(struct mapper *mapper)
{
    const struct section_map *section = mapper->section;
    const size_t ordinal = section->old->ordinal;
    uint64_t old = 0;
    uint64_t new = 0;
    for (; is_in_section(mapper->original->inspection, mapper->old, ordinal); mapper->old++, mapper->new++) {
        if (!is_in_section(mapper->fixed, mapper->new, ordinal))
            return refuse(mapper, other_code, NULL);
        const uint64_t arrival = mapper->new->offset;
        if (!map_gap(mapper, old, mapper->old->offset, new, arrival))
            return false;
        old = mapper->old->offset;
        new = arrival;
        for (const struct insertion *insertion;
             is_in_section(mapper->fixed, mapper->new, ordinal) && (insertion = insertion_of(mapper, mapper->new));
             new += mapper->new++->size)
            if (insertion->place.section != section->old || insertion->place.offset != old ||
                mapper->new->offset != new)
                return refuse(mapper, "it would not come right before its instruction", NULL);
        if (!is_in_section(mapper->fixed, mapper->new, ordinal) || mapper->new->offset != new)
            return refuse(mapper, other_code, NULL);
        add_move(mapper, (struct moved_bytes){old, new, new - arrival});
        for (size_t i = 0; i < mapper->old->size; i++)
            if (mapper->old->size != mapper->new->size || !is_same_byte(mapper, old++, new++))
                return refuse(mapper, "it would change the instruction", mapper->old);
    }
    if (is_in_section(mapper->fixed, mapper->new, ordinal))
        return refuse(mapper, other_code, NULL);
    return map_gap(mapper, old, section->old->size, new, section->new->size);
}

bool map_offsets(struct memory *memory, const struct original *original, const struct inspection *fixed,
                 const struct insertion *insertions, size_t count, struct offset_map *out, struct obstacle *reason)
{
    static const char other_sections[] = "it would change the sections";
    const struct object *old = &original->inspection->code.object;
    const struct object *new = &fixed->code.object;
    struct mapper mapper = {
        memory,          original, fixed, insertions, count, original->inspection->origins.items, fixed->origins.items,
        .reason = reason};
    if (old->sections.count != new->sections.count)
        return refuse(&mapper, other_sections, NULL);
    size_t own = 0;
    for (size_t i = 0; i < fixed->origins.count; i++)
        own += !insertion_of(&mapper, &fixed->origins.items[i]);
    if (own != original->inspection->origins.count)
        return refuse(&mapper, other_code, NULL);
    out->sections = MEMORY_ARRAY(memory, struct section_map, old->sections.count);
    for (size_t i = 0; i < old->sections.count; i++) {
        struct section_map *section = mapper.section = &out->sections[i];
        *section = (struct section_map){.old = old->sections.items[i], .new = new->sections.items[i]};
        *VECTOR_PUSH(memory, section->moves) = (struct moved_bytes){0};
        if (!slice_equal(section->old->name, section->new->name) || !section->old->data != !section->new->data ||
            (!section->old->data && section->old->size != section->new->size))
            return refuse(&mapper, other_sections, NULL);
        if (original->free_bits[i] && section->old->data && !map_section(&mapper))
            return false;
        while (is_in_section(original->inspection, mapper.old, i))
            mapper.old++;
        while (is_in_section(fixed, mapper.new, i))
            mapper.new++;
    }
    return true;
}

const struct moved_bytes *move_of(const struct offset_map *map, struct place old)
{
    const struct section_map *section = &map->sections[old.section->ordinal];
    return &section->moves
                .items[PARTITION_POINT(section->moves.count, i, section->moves.items[i].old_start <= old.offset) - 1];
}

struct place new_place(const struct offset_map *map, struct place old)
{
    const struct section_map *section = &map->sections[old.section->ordinal];
    const struct moved_bytes *move = move_of(map, old);
    const uint64_t offset = move->new_start + (old.offset - move->old_start);
    // Padding that has gone has no place of its own.
    const bool is_last = move + 1 == section->moves.items + section->moves.count;
    const uint64_t limit = is_last ? UINT64_MAX : move[1].new_start - move[1].inserted;
    return (struct place){section->new, offset < limit ? offset : limit};
}

struct place old_place(const struct offset_map *map, struct place new)
{
    const struct section_map *section = &map->sections[new.section->ordinal];
    const struct moved_bytes *moves = section->moves.items;
    const size_t after = PARTITION_POINT(section->moves.count, i, moves[i].new_start <= new.offset);
    const uint64_t offset = moves[after - 1].old_start + (new.offset - moves[after - 1].new_start);
    const uint64_t limit = after < section->moves.count ? moves[after].old_start : section->old->size;
    return (struct place){section->old, offset < limit ? offset : limit};
}
