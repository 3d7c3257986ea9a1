// Arithmetic on values. Each constant that is added to an address is noted as a distance.
#include "ir/address/tracer.h"

#include "base/bytes.h"
#include "object/elf/relocation.h"

enum { MOST_SUMS = 6 };

bool is_settled(const struct tracer *tracer, const struct scalar_value *value)
{
    if (value->size)
        return false;
    const struct function *function = function_at(tracer->code, place_of(value));
    return !function || function->is_data ||
           (function->symbol && !(function == tracer->function && function->kernel) &&
            function->start == (uint64_t)value->number && !(value->flags & VALUE_IS_INDEXED));
}

struct scalar_value address_of(struct destination destination)
{
    return (struct scalar_value){.kind = VALUE_ADDRESS,
                                 .section = destination.through_got ? NULL : destination.place.section,
                                 .number = destination.through_got ? 0 : (int64_t)destination.place.offset,
                                 .symbol = destination.symbol,
                                 .flags = destination.through_got ? VALUE_THROUGH_GOT : 0};
}

struct destination relocation_destination(const struct code_object *code, const struct object_relocation *relocation,
                                          int64_t bias)
{
    const bool through_got = relocation_kind(relocation->type)->formula == FORMULA_GOT;
    const int64_t distance = through_got ? 0 : (int64_t)((uint64_t)relocation->addend - (uint64_t)bias);
    return (struct destination){place_from_symbol(code, relocation->symbol, distance), relocation->symbol, through_got};
}

struct destination destination_of(const struct tracer *tracer, const struct scalar_value *address)
{
    if (address->flags & VALUE_THROUGH_GOT)
        return (struct destination){place_from_symbol(tracer->code, address->symbol, 0), address->symbol, true};
    const struct place place = place_of(address);
    const struct object_relocation *entry =
        place.section && slice_is(place.section->name, ".got") ? relocation_at(tracer->code, place) : NULL;
    if (!entry)
        return (struct destination){.place = place, .symbol = address->symbol};
    struct destination destination = relocation_destination(tracer->code, entry, 0);
    destination.through_got = true;
    return destination;
}

struct scalar_value negated(struct scalar_value number)
{
    if (number.kind != VALUE_NUMBER || number.flags & VALUE_IS_RELOCATED)
        return (struct scalar_value){0};
    number.number = (int64_t)-(uint64_t)number.number;
    number.flags ^= VALUE_IS_NEGATED;
    return number;
}

void note_escape(struct tracer *tracer, const struct scalar_value *value, enum escape_kind kind)
{
    if (!tracer->out)
        return;
    if (value->kind == VALUE_NUMBER && value->origin)
        *VECTOR_PUSH(tracer->memory, tracer->plain_literals) = value->origin;
    if (value->kind != VALUE_ADDRESS ||
        !(kind == ESCAPE_BY_JUMP || !(value->flags & VALUE_IS_SPENT || is_settled(tracer, value))))
        return;
    struct place place = place_of(value);
    place.offset -= value->size;
    *VECTOR_PUSH(tracer->memory, tracer->escapes) = (struct escape){tracer->offset, place, kind};
}

static struct scalar_value indexed(struct scalar_value address)
{
    address.flags = (uint8_t)((address.flags & ~VALUE_IS_SPENT) | VALUE_IS_INDEXED);
    return address;
}

// The calls are not told apart, so all that is known of a sum with a return address is that it may lie in the function.
static struct scalar_value somewhere_in_function(const struct tracer *tracer)
{
    return indexed(address_of((struct destination){.place = {tracer->function->section, tracer->function->start}}));
}

// An address outside the object counts all the code between its origin and one end of the section.
static void note_way_out(struct tracer *tracer, struct place from, bool goes_back)
{
    const struct place start = {from.section, goes_back ? 0 : from.offset};
    if (tracer->out && is_in_code(tracer->code, start))
        *VECTOR_PUSH(tracer->memory, tracer->out->opaque_spans) =
            (struct opaque_span){current_place(tracer), start, start, goes_back ? from.offset : from.section->size};
}

struct scalar_value move_address(struct tracer *tracer, struct scalar_value address, struct scalar_value number,
                                 struct distance known)
{
    const struct code_object *code = tracer->code;
    if (address.kind == VALUE_RETURN)
        return somewhere_in_function(tracer);
    if (number.kind != VALUE_NUMBER || !address.section || address.sums == MOST_SUMS)
        return indexed(address);
    struct distance distance = known;
    distance.user = current_place(tracer);
    distance.from = place_of(&address);
    distance.reader_size = address.size;
    if (number.origin) {
        distance.holder = HELD_BY_LITERAL;
        distance.field = (struct place){tracer->function->section, number.origin};
        distance.field_size = number.size;
        distance.part = number.size == 8 ? PART_WHOLE : PART_LOW;
        distance.bias = number.bias;
        distance.is_relocated = relocation_at(code, distance.field);
        distance.is_negated = number.flags & VALUE_IS_NEGATED;
    }
    struct destination destination = {.place = place_at_distance(code, distance.from, number.number)};
    if (number.flags & VALUE_IS_RELOCATED) {
        if (distance.field.section != distance.from.section)
            return indexed(address);
        destination = relocation_destination(code, relocation_at(code, distance.field), field_bias(&distance));
    } else if (!destination.place.section) {
        note_way_out(tracer, distance.from, number.number < 0);
        return indexed(address);
    }
    struct scalar_value result = address_of(destination);
    distance.to = place_of(&result);
    if (!tracer->out && !tracer->has_all_references)
        *VECTOR_PUSH(tracer->memory, tracer->references) = (struct referred_place){distance.to, distance.is_read};
    if (tracer->out && (address.size || is_in_code(code, distance.from) || is_in_code(code, distance.to)))
        *VECTOR_PUSH(tracer->memory, tracer->out->distances) = distance;
    result.flags |= address.flags & VALUE_IS_INDEXED;
    result.sums = address.sums + 1;
    return result;
}

// A literal plus a small constant is still that literal's doing.
static struct scalar_value add_numbers(struct tracer *tracer, struct scalar_value a, struct scalar_value b)
{
    struct scalar_value sum = a.origin ? a : b;
    const struct scalar_value *extra = a.origin ? &b : &a;
    if (a.kind != VALUE_NUMBER || b.kind != VALUE_NUMBER || !sum.origin || extra->origin || sum.sums ||
        !fits_signed(extra->number, 17)) {
        note_escape(tracer, &a, ESCAPE_BY_USE);
        note_escape(tracer, &b, ESCAPE_BY_USE);
        return (struct scalar_value){0};
    }
    sum.number = (int64_t)((uint64_t)sum.number + (uint64_t)extra->number);
    sum.bias += (int32_t)(sum.flags & VALUE_IS_NEGATED ? -extra->number : extra->number);
    sum.sums++;
    return sum;
}

static void add_pair(struct tracer *tracer, struct scalar_value a, struct scalar_value b, bool subtracts)
{
    struct value_pool *pool = &tracer->pool;
    if (b.kind >= VALUE_ADDRESS && (subtracts || a.kind >= VALUE_ADDRESS)) {
        note_escape(tracer, &a, ESCAPE_BY_USE);
        note_escape(tracer, &b, ESCAPE_BY_USE);
        add_value(pool, (struct scalar_value){0});
        return;
    }
    const struct scalar_value base = b.kind >= VALUE_ADDRESS ? b : a;
    const struct scalar_value term = b.kind >= VALUE_ADDRESS ? a : subtracts ? negated(b) : b;
    if (base.kind < VALUE_ADDRESS)
        add_value(pool, add_numbers(tracer, base, term));
    else if (term.kind == VALUE_ENTRY && base.kind == VALUE_ADDRESS && !(base.flags & VALUE_IS_INDEXED) && base.section)
        add_table_targets(tracer, &term, &base);
    else
        add_value(pool, move_address(tracer, base, term, (struct distance){0}));
}

struct value_set add_sets(struct tracer *tracer, struct value_set a, struct value_set b, bool subtracts)
{
    struct value_pool *pool = &tracer->pool;
    if (is_unknown(a) && is_unknown(b))
        return a;
    for (uint32_t i = 0; i < a.count; i++)
        for (uint32_t j = 0; j < b.count && !is_exhausted(pool); j++)
            add_pair(tracer, value_in(pool, a, i), value_in(pool, b, j), subtracts);
    return close_set(pool);
}

// A literal that is added with the carry of a sum holds the high half of that sum's distance.
void add_high_half(struct tracer *tracer, struct value_set carry, struct value_set term, bool subtracts)
{
    enum { FARTHEST_LOW_HALF = 256 };
    if (!tracer->out || carry.count != 1 || term.count != 1)
        return;
    const struct scalar_value sum = value_in(&tracer->pool, carry, 0);
    const struct scalar_value high = value_in(&tracer->pool, term, 0);
    if (sum.kind != VALUE_CARRY || high.kind != VALUE_NUMBER || !high.origin || high.sums ||
        high.flags & VALUE_IS_NEGATED)
        return;
    const size_t count = tracer->out->distances.count;
    for (size_t back = 1; back <= count && back < FARTHEST_LOW_HALF; back++) {
        struct distance distance = tracer->out->distances.items[count - back];
        if (distance.user.section != tracer->function->section || distance.user.offset < sum.origin)
            break;
        if (distance.user.offset != sum.origin || distance.holder != HELD_BY_LITERAL)
            continue;
        const bool is_relocated = distance.is_relocated;
        distance.field.offset = high.origin;
        if (is_relocated != (relocation_at(tracer->code, distance.field) != NULL) ||
            (!is_relocated && high.number != (sum.number < 0 ? -1 : 0)))
            continue;
        distance.user = current_place(tracer);
        distance.part = PART_HIGH;
        distance.is_negated = subtracts;
        distance.bias = 0;
        *VECTOR_PUSH(tracer->memory, tracer->out->distances) = distance;
    }
}
