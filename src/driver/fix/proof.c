// Shows that whatever points into the code points at the same thing after some insertions.
#include "driver/fix/parts.h"

#include "base/search.h"
#include "object/elf/relocation.h"
#include "object/kernels.h"

struct proof {
    const struct original *original;
    const struct code_object *old, *new;
    struct addresses addresses; // Of the new code.
    const struct offset_map *map;
    barrier_list *barriers;
    struct obstacle *reason;
};

static const char opaque_text[] = "the bytes here may be counted by the address that is worked out";
static const char address_text[] = "it would change the address that is worked out";

void find_all_addresses(struct memory *memory, const struct code_object *code, struct addresses *out)
{
    for (size_t i = 0; i < code->functions.count; i++)
        if (!code->functions.items[i].is_data)
            find_addresses(memory, code, &code->functions.items[i], out);
    out->distances.count = drop_shared_fields(out->distances.items, out->distances.count);
}

static void bar(const struct original *original, barrier_list *barriers, struct barrier barrier)
{
    *VECTOR_PUSH(original->inspection->findings.memory, *barriers) = barrier;
}

void bar_opaque_code(const struct original *original, barrier_list *barriers)
{
    const struct inspection *inspection = original->inspection;
    for (size_t i = 0; i < original->addresses.opaque_spans.count; i++) {
        const struct opaque_span *span = &original->addresses.opaque_spans.items[i];
        bar(original, barriers, (struct barrier){span->start, span->end, {opaque_text, span->user}});
    }
    // Data among the code can throw decoding out of step, and so hide an instruction from the analysis.
    for (const struct origin *origin = inspection->origins.items;
         origin < inspection->origins.items + inspection->origins.count; origin++) {
        const struct place place = {inspection->code.object.sections.items[origin->section], origin->offset};
        const struct ir_instruction *decoded =
            origin->uses_address ? ir_instruction_around(&inspection->program, place) : NULL;
        if (decoded && (decoded->place.offset != place.offset || !decoded->code.form))
            bar(original, barriers,
                (struct barrier){{place.section, 0}, place.section->size, {"data hides the instruction", place}});
    }
}

// With a known `start`, the code from there up to `end` is barred.
static void refute(const struct proof *proof, struct obstacle obstacle, struct place start, uint64_t end)
{
    if (!proof->reason->text)
        *proof->reason = obstacle;
    if (start.section)
        bar(proof->original, proof->barriers, (struct barrier){start, end, obstacle});
}

static void refute_distance(const struct proof *proof, struct obstacle obstacle, struct place from, struct place to)
{
    refute(proof, obstacle, from.offset < to.offset ? from : to, from.offset < to.offset ? to.offset : from.offset);
}

// Where what lies before the place now ends.
static uint64_t new_end(const struct proof *proof, struct place old)
{
    if (!old.offset)
        return 0;
    const uint64_t end = new_place(proof->map, (struct place){old.section, old.offset - 1}).offset + 1;
    const uint64_t start = new_place(proof->map, old).offset;
    return end < start ? end : start;
}

// Where the fixes before the place now start.
static uint64_t new_arrival(const struct proof *proof, struct place old)
{
    const struct moved_bytes *move = move_of(proof->map, old);
    return new_place(proof->map, old).offset - (move->old_start == old.offset ? move->inserted : 0);
}

// A label lies before the fixes of its instruction, and on either side of any padding.
static bool is_same_label(const struct proof *proof, struct place old, struct place new)
{
    const uint64_t arrival = new_arrival(proof, old);
    return new.section && new.section->ordinal == old.section->ordinal && new.offset <= arrival &&
           (new.offset == arrival || new.offset >= new_end(proof, old));
}

// Control may run through padding on its way to code. Data has to be met exactly.
static bool is_same_target(const struct proof *proof, struct place old, struct place new)
{
    if (!old.section || !new.section)
        return !old.section && !new.section;
    const bool is_code = origin_at(proof->original->inspection, old) || is_padding_word(proof->old, old);
    return is_same_label(proof, old, new) &&
           (new.offset == new_arrival(proof, old) || old.offset == old.section->size ||
            (is_code && is_padding_word(proof->new, new)));
}

static bool decode_at(const struct code_object *code, struct place place, struct instruction *out)
{
    struct target target;
    function_target(code, function_at(code, place), &target);
    return place.offset < place.section->size &&
           decode_instruction(&target, place.section->data + place.offset, place.section->size - place.offset, out);
}

static void prove_branch(const struct proof *proof, const struct branch *branch)
{
    const struct obstacle obstacle = {"it would change the target of the branch", branch->place};
    const struct place place = new_place(proof->map, branch->place);
    struct instruction old;
    struct instruction new;
    struct destination destination;
    int64_t distance;
    if (relocation_at(proof->old, branch->place))
        return;
    if (place.offset >= place.section->size || !decode_at(proof->old, branch->place, &old) ||
        !decode_at(proof->new, place, &new) || !branch_destination(proof->new, place, &new, &destination) ||
        !instruction_branch_distance(&old, &distance)) {
        refute(proof, obstacle, (struct place){0}, 0);
        return;
    }
    const struct place from = {branch->place.section, branch->place.offset + old.size};
    const bool is_number = old.words[0] == new.words[0];
    if (branch->to.section && !is_same_target(proof, branch->to, destination.place) && is_number)
        refute_distance(proof, obstacle, from, branch->to);
    else if (branch->to.section && !is_same_target(proof, branch->to, destination.place))
        refute(proof, obstacle, (struct place){0}, 0);
    // One that leaves its section must keep its distance from that end of it.
    const struct place edge = {from.section, distance < 0 ? 0 : from.section->size};
    if (!branch->to.section &&
        (!is_number || place.offset - (distance < 0 ? 0 : place.section->size) != branch->place.offset - edge.offset))
        refute_distance(proof, obstacle, from, edge);
}

static bool is_same_distance(const struct proof *proof, const struct distance *old, const struct distance *new)
{
    if (old->reader_size ? new->from.offset != new_end(proof, old->from) : !is_same_target(proof, old->from, new->from))
        return false;
    if (old->is_read && old->to.section)
        return !compare_places(new_place(proof->map, old->to), new->to);
    // An address that has not moved is still the program counter.
    return !compare_places(old->from, old->to)
               ? !compare_places(new->from, new->to) || is_same_target(proof, old->to, new->to)
               : is_same_target(proof, old->to, new->to);
}

static bool is_same_field(const struct proof *proof, const struct distance *distance)
{
    const struct place field = distance->field;
    if (!field.section || !field.section->data)
        return true;
    const struct place moved = new_place(proof->map, field);
    return !memcmp(field.section->data + field.offset, moved.section->data + moved.offset, distance->field_size);
}

// The first distance that is not before `key`, or NULL.
static const struct distance *distance_from(const struct addresses *addresses, const struct distance *key)
{
    const struct distance *all = addresses->distances.items;
    const size_t found = PARTITION_POINT(addresses->distances.count, i, compare_distances(&all[i], key) < 0);
    return all && found < addresses->distances.count ? &all[found] : NULL;
}

// Whether the new code has a distance in the same field and instruction that leads from and to the same places.
static bool has_counterpart(const struct proof *proof, const struct distance *old)
{
    const struct distance key = {.field = old->field.section ? new_place(proof->map, old->field) : old->field,
                                 .user = new_place(proof->map, old->user)};
    const struct distance *new = distance_from(&proof->addresses, &key);
    const struct distance *const end = new ? proof->addresses.distances.items + proof->addresses.distances.count : NULL;
    for (; new != end && !compare_places(new->field, key.field) && !compare_places(new->user, key.user); new++)
        if (is_same_distance(proof, old, new))
            return true;
    return false;
}

static void prove_distance(const struct proof *proof, const struct distance *distance)
{
    const struct obstacle obstacle = {address_text, distance->user};
    if (has_counterpart(proof, distance))
        return;
    struct place to = distance->to;
    if (distance->field.section && relocation_at(proof->old, distance->field))
        to = distance->field;
    else if (!is_same_field(proof, distance))
        to = (struct place){0};
    to.offset += distance->is_read && to.offset >= distance->from.offset;
    if (to.section && to.section == distance->from.section)
        refute_distance(proof, obstacle, distance->from, to);
    else
        refute(proof, obstacle, (struct place){0}, 0);
}

static const struct distance *distance_in(const struct addresses *addresses, struct place field)
{
    const struct distance *found = distance_from(addresses, &(struct distance){.field = field});
    return found && !compare_places(found->field, field) ? found : NULL;
}

// The addend, without what only makes up for the place of its field.
static int64_t net_addend(const struct addresses *addresses, struct place field,
                          const struct object_relocation *relocation)
{
    const struct distance *distance = distance_in(addresses, field);
    return (int64_t)((uint64_t)relocation->addend - (uint64_t)(distance ? field_bias(distance) : 0));
}

static bool is_same_relocation(const struct proof *proof, struct place field, const struct object_relocation *old)
{
    const struct place moved = new_place(proof->map, field);
    const struct object_relocation *new = relocation_at(proof->new, moved);
    if (!new || !old->symbol != !new->symbol || (old->symbol && old->symbol->ordinal != new->symbol->ordinal))
        return false;
    const int64_t old_addend = net_addend(&proof->original->addresses, field, old);
    const int64_t new_addend = net_addend(&proof->addresses, moved, new);
    const struct place target = place_from_symbol(proof->old, old->symbol, old_addend);
    if (!target.section || relocation_kind(old->type)->formula == FORMULA_GOT)
        return old_addend == new_addend;
    return is_same_target(proof, target, place_from_symbol(proof->new, new->symbol, new_addend));
}

// A descriptor's relocation has an addend that makes up for its place, and is proved by its kernel's entry.
static bool is_entry_field(const struct proof *proof, struct place field)
{
    const struct section_index *index = section_index(proof->old, field.section);
    const uint64_t start = field.offset - DESCRIPTOR_ENTRY_OFFSET;
    for (size_t i = first_symbol_from(index, start);
         i < index->symbols.count && index->symbols.items[i]->value == start; i++)
        if (is_descriptor_symbol(index->symbols.items[i]))
            return true;
    return false;
}

static void prove_relocations(const struct proof *proof, const struct object_section *section)
{
    for (size_t i = 0; i < section->relocations.count; i++) {
        const struct object_relocation *relocation = &section->relocations.items[i];
        const struct place field = {section, relocation->offset};
        if (is_entry_field(proof, field) || is_same_relocation(proof, field, relocation))
            continue;
        const struct distance *distance = distance_in(&proof->original->addresses, field);
        if (distance && distance->from.section == section)
            refute_distance(proof, (struct obstacle){address_text, distance->user}, distance->from, field);
        else
            refute(proof, (struct obstacle){.text = "it would change what a relocation points to"}, (struct place){0},
                   0);
    }
}

static void prove_symbol(const struct proof *proof, const struct object_symbol *old, const struct object_symbol *new)
{
    const struct place start = {old->section, old->value};
    const bool is_placed = old->place == SYMBOL_IN_SECTION && old->type != STT_SECTION &&
                           !describes_code(old->section) && old->value <= old->section->size;
    if (!slice_equal(old->name, new->name) ||
        (is_placed && !is_same_label(proof, start, (struct place){new->section, new->value})))
        refute(proof, (struct obstacle){.text = "it would change what a symbol points to"}, (struct place){0}, 0);
    else if (is_placed && old->size && old->size <= old->section->size - old->value &&
             !is_same_label(proof, (struct place){old->section, old->value + old->size},
                            (struct place){new->section, new->value + new->size}))
        refute(proof, (struct obstacle){"a number gives the size of the function", start}, start,
               old->value + old->size);
}

static void prove_kernel(const struct proof *proof, const struct kernel *old, const struct kernel *new)
{
    const struct place entry = old->entry;
    const struct place second = {entry.section, old->function ? preloaded_entry(proof->old, old->function) : 0};
    if (!is_same_target(proof, entry, new->entry))
        refute(proof, (struct obstacle){"it would move the entry of the kernel", entry}, (struct place){0}, 0);
    else if (entry.section && entry.offset % KERNEL_ENTRY_ALIGNMENT == 0 && new->entry.offset % KERNEL_ENTRY_ALIGNMENT)
        refute(proof, (struct obstacle){"it would spoil the alignment of the kernel", entry}, (struct place){0}, 0);
    else if (second.offset && second.offset < old->function->end &&
             !is_same_target(proof, second,
                             (struct place){new->entry.section, new->entry.offset + KERNEL_ENTRY_ALIGNMENT}))
        refute(proof, (struct obstacle){"it would move the entry for preloaded arguments", second}, (struct place){0},
               0);
}

bool prove_same_targets(struct memory *memory, const struct original *original, const struct inspection *fixed,
                        const struct offset_map *map, barrier_list *barriers, struct obstacle *reason)
{
    const struct code_object *old = &original->inspection->code;
    const struct addresses *addresses = &original->addresses;
    struct proof proof = {original, old, &fixed->code, .map = map, .barriers = barriers, .reason = reason};
    *reason = (struct obstacle){0};
    if (old->object.symbols.count != fixed->code.object.symbols.count ||
        old->kernels.count != fixed->code.kernels.count) {
        reason->text = "the source would define other symbols";
        return false;
    }
    find_all_addresses(memory, proof.new, &proof.addresses);
    for (size_t i = 0; i < addresses->branches.count; i++)
        prove_branch(&proof, &addresses->branches.items[i]);
    for (size_t i = 0; i < addresses->distances.count; i++)
        prove_distance(&proof, &addresses->distances.items[i]);
    for (const struct opaque_span *span = addresses->opaque_spans.items;
         span && span < addresses->opaque_spans.items + addresses->opaque_spans.count; span++)
        if (span->end > span->start.offset &&
            move_of(map, span->start) != move_of(map, (struct place){span->start.section, span->end - 1}))
            refute(&proof, (struct obstacle){opaque_text, span->user}, (struct place){0}, 0);
    for (size_t i = 0; i < old->object.sections.count; i++)
        if (!describes_code(old->object.sections.items[i]))
            prove_relocations(&proof, old->object.sections.items[i]);
    for (size_t i = 0; i < old->object.symbols.count; i++)
        prove_symbol(&proof, old->object.symbols.items[i], fixed->code.object.symbols.items[i]);
    for (size_t i = 0; i < old->kernels.count; i++)
        prove_kernel(&proof, &old->kernels.items[i], &fixed->code.kernels.items[i]);
    return !reason->text;
}
