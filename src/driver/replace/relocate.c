// Works out again each distance that the patched code holds, for the addresses that its pieces have in the result.
#include "driver/replace/parts.h"

#include "base/bytes.h"
#include "info/places.h"

static bool new_address(const struct graft *graft, struct place place, uint64_t *out)
{
    const struct graft_piece *shared = piece_at(&graft->shared, place);
    const struct graft_piece *carried = piece_at(&graft->carried, place);
    // The end of one piece may be the start of another.
    const bool is_at_end = shared && place.offset == shared->from.offset + shared->size;
    const struct graft_piece *piece = shared && !(is_at_end && carried && shared->old_bytes) ? shared : carried;
    *out = piece ? piece->address + (place.offset - piece->from.offset) : 0;
    return piece;
}

static bool fail_at(struct graft *graft, struct place user, const char *problem, struct place target)
{
    buffer_append_text(&graft->problem, "the code at ");
    append_place_name(&graft->problem, &graft->patched->code, user);
    buffer_printf(&graft->problem, " %s ", problem);
    append_place_name(&graft->problem, &graft->patched->code, target);
    return false;
}

static uint64_t value_for(const struct distance *distance, uint64_t from, uint64_t to)
{
    const uint64_t value = (distance->is_negated ? from - to : to - from) - (uint64_t)(int64_t)distance->bias;
    return distance->part == PART_HIGH ? value >> 32 : distance->part == PART_LOW ? (uint32_t)value : value;
}

// The code may extend a narrow field with its sign or with zeros, so the new value must mean the same either way.
static bool can_hold(const struct distance *distance, uint64_t old_value, uint64_t value)
{
    if (distance->holder != HELD_BY_LITERAL && distance->holder != HELD_BY_TABLE)
        return false;
    return distance->part != PART_WHOLE || distance->field_size == sizeof value ||
           (fits_signed((int64_t)value, 8U * distance->field_size) && (int64_t)(value ^ old_value) >= 0);
}

static bool relocate(struct graft *graft, const struct distance *distance)
{
    uint64_t from;
    uint64_t to;
    if (!new_address(graft, distance->from, &from) || !new_address(graft, distance->to, &to))
        return fail_at(graft, distance->user, "needs what the old code object lacks:", distance->to);
    const uint64_t old_value =
        value_for(distance, address_of(graft->patched, distance->from), address_of(graft->patched, distance->to));
    const uint64_t value = value_for(distance, from, to);
    if (value == old_value)
        return true;
    const struct place field = distance->field;
    const struct graft_piece *shared = piece_at(&graft->shared, field);
    char *const bytes = field.section ? graft->contents[field.section->ordinal] : NULL;
    if (!bytes || (shared && !shared->old_bytes) || !can_hold(distance, old_value, value) ||
        memcmp(field.section->data + field.offset, &old_value, distance->field_size) != 0)
        return fail_at(graft, distance->user, "has a distance that cannot be changed, to", distance->to);
    memcpy(bytes + field.offset, &value, distance->field_size);
    return true;
}

static bool keeps_distance(const struct graft *graft, const struct branch *branch)
{
    uint64_t from;
    uint64_t to;
    return new_address(graft, branch->place, &from) && new_address(graft, branch->to, &to) &&
           to - from == address_of(graft->patched, branch->to) - address_of(graft->patched, branch->place);
}

// A branch that leads out of all sections is as broken afterwards as before.
bool relocate_pieces(struct graft *graft)
{
    sort_pieces(&graft->shared);
    sort_pieces(&graft->carried);
    const struct addresses *addresses = &graft->addresses;
    for (size_t i = 0; i < addresses->branches.count; i++) {
        const struct branch *branch = &addresses->branches.items[i];
        if (branch->to.section && !keeps_distance(graft, branch))
            return fail_at(graft, branch->place, "branches to", branch->to);
    }
    for (size_t i = 0; i < addresses->distances.count; i++)
        if (!relocate(graft, &addresses->distances.items[i]))
            return false;
    for (size_t i = 0; i < graft->shared.pieces.count; i++) {
        const struct graft_piece *piece = &graft->shared.pieces.items[i];
        if (piece->old_bytes && memcmp(graft->contents[piece->from.section->ordinal] + piece->from.offset,
                                       piece->old_bytes, piece->size) != 0) {
            buffer_append_text(&graft->problem, "it changes the shared ");
            append_place_name(&graft->problem, &graft->patched->code, piece->from);
            return false;
        }
    }
    return true;
}
