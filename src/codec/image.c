#include "codec/image.h"

enum { GATHERED = 4, MOST_COORDINATES = 3, WIDEST_RUN = 12, ROUNDED_RUN = 16 };

unsigned image_data_count(const struct target *target, const struct instruction *instruction)
{
    unsigned count = (unsigned)__builtin_popcount(get_field(instruction, FIELD_DMASK));
    count = instruction_has_trait(instruction, TRAIT_GATHERS) ? GATHERED : count ? count : 1;
    if (get_field(instruction, FIELD_D16) && !target_has(target, FEATURE_UNPACKED_D16))
        count = (count + 1) / 2;
    return count + get_field(instruction, FIELD_TFE);
}

static unsigned has(const struct instruction *instruction, enum trait trait)
{
    return instruction_has_trait(instruction, trait);
}

// The words that come before the gradients and coordinates.
static unsigned leading_count(const struct instruction *instruction)
{
    return has(instruction, TRAIT_IMAGE_OFFSET) + has(instruction, TRAIT_IMAGE_BIAS) +
           has(instruction, TRAIT_IMAGE_COMPARE);
}

static bool has_dimension(const struct instruction *instruction)
{
    return find_slot(form_layout(instruction->form), FIELD_DIM);
}

static unsigned address_count(const struct instruction *instruction)
{
    if (!has_dimension(instruction)) {
        const unsigned least = leading_count(instruction) + has(instruction, TRAIT_GRADIENTS) + 1;
        return instruction->address_count ? instruction->address_count : least;
    }
    const struct image_dimension_row *dimension = &image_dimension_table[get_field(instruction, FIELD_DIM)];
    unsigned count =
        (has(instruction, TRAIT_NO_COORDINATES) ? 0U : dimension->coordinates) + has(instruction, TRAIT_IMAGE_LEVEL);
    if (get_field(instruction, FIELD_A16))
        count = (count + 1) / 2;
    if (has(instruction, TRAIT_GRADIENTS))
        count += has(instruction, TRAIT_GRADIENTS16) ? (unsigned)align_up(dimension->gradients / 2, 2)
                                                     : dimension->gradients;
    return count + leading_count(instruction);
}

unsigned least_address_count(const struct target *target, const struct instruction *instruction,
                             const struct slot *slot)
{
    const unsigned coordinates = has(instruction, TRAIT_NO_COORDINATES) ? 0 : 1 + has(instruction, TRAIT_GATHERS);
    const unsigned count = leading_count(instruction) + 2 * has(instruction, TRAIT_GRADIENTS) + coordinates +
                           has(instruction, TRAIT_IMAGE_LEVEL);
    const unsigned first = get_piece(instruction, slot->pieces[0]);
    const bool is_run = first + count <= VGPR_COUNT && !(first % 2 && target_has(target, FEATURE_ALIGNED_TUPLES));
    return is_run && !has_dimension(instruction) && !get_field(instruction, FIELD_A16) ? count : 0;
}

static const char *ray_parts(const struct instruction *instruction)
{
    FOR_ROWS (ray_address, row)
        if (has(instruction, row->trait) && row->a16 == get_field(instruction, FIELD_A16))
            return row->parts;
    return NULL;
}

static unsigned most_entries(const struct slot *slot)
{
    return slot_width(slot) / 8;
}

void image_address_shape(const struct target *target, const struct instruction *instruction, const struct slot *slot,
                         bool as_list, struct address *out)
{
    const char *parts = ray_parts(instruction);
    const bool one_word_each = target_has(target, FEATURE_LONG_ADDRESS_LISTS);
    unsigned total = parts ? 0 : address_count(instruction);
    out->entry_count = 0;
    for (; parts && *parts; parts++) {
        out->count[out->entry_count++] = (uint8_t)(*parts - '0');
        total += (unsigned)(*parts - '0');
    }
    if (as_list && parts && !one_word_each)
        return;
    // The last entry takes what is left.
    const unsigned room = most_entries(slot) < MAX_ADDRESS_ENTRIES ? most_entries(slot) : MAX_ADDRESS_ENTRIES;
    const unsigned entries = !as_list || total < 2 || room < 2 ? 1 : total < room ? total : room;
    out->entry_count = (uint8_t)entries;
    memset(out->count, 1, sizeof out->count);
    const unsigned rest = total - (entries - 1);
    out->count[entries - 1] = (uint8_t)(rest > WIDEST_RUN ? ROUNDED_RUN : rest);
}

bool image_address_tolerates(const struct instruction *instruction, unsigned needed, unsigned count)
{
    // Sources from before there were runs of 5, 6 and 7 registers give 8.
    if (has_dimension(instruction) || ray_parts(instruction))
        return count == 8 && needed >= 5 && needed <= 7;
    const bool has_gradients = has(instruction, TRAIT_GRADIENTS);
    const unsigned most =
        leading_count(instruction) + has(instruction, TRAIT_IMAGE_LEVEL) + MOST_COORDINATES * (has_gradients ? 3U : 1U);
    return count >= needed && (count <= most || count <= 4 || (count == 8 && most >= 5));
}

static struct piece entry_piece(const struct slot *slot, unsigned entry)
{
    const struct piece *piece = slot->pieces;
    for (; 8 * entry >= piece->width; piece++)
        entry -= piece->width / 8U;
    return (struct piece){(uint8_t)(piece->low + 8 * entry), 8};
}

void get_image_address(const struct target *target, const struct instruction *instruction, const struct slot *slot,
                       struct address *out)
{
    image_address_shape(target, instruction, slot,
                        needs_address_list(instruction, slot) || get_field(instruction, FIELD_NSA), out);
    for (unsigned entry = 0; entry < out->entry_count; entry++)
        out->first[entry] = (uint8_t)get_piece(instruction, entry_piece(slot, entry));
}

// The first entry is in the instruction proper, and four more fit each extra word.
static unsigned extra_words(const struct address *address)
{
    return (address->entry_count + 2U) / 4;
}

void put_image_address(struct instruction *instruction, const struct slot *slot, const struct address *address)
{
    for (unsigned entry = 0; entry < address->entry_count; entry++)
        put_piece(instruction, entry_piece(slot, entry), address->first[entry]);
    const struct slot *nsa = find_slot(form_layout(instruction->form), FIELD_NSA);
    if (nsa) {
        put_value(instruction, nsa, extra_words(address));
        instruction->size = (uint8_t)(instruction->size + 4 * extra_words(address));
    }
    instruction->address_count = takes_address_list(slot) ? 0 : address->count[0];
}

bool image_address_is_whole(const struct target *target, const struct instruction *instruction, const struct slot *slot)
{
    struct address address;
    get_image_address(target, instruction, slot, &address);
    for (unsigned entry = 0; entry < address.entry_count; entry++)
        if (address.first[entry] + address.count[entry] > VGPR_COUNT)
            return false;
    const unsigned words = get_field(instruction, FIELD_NSA);
    return !words || words >= extra_words(&address);
}
