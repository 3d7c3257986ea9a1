#include "codec/fields.h"

#include "codec/image.h"

unsigned varying_count(const struct target *target, const struct instruction *instruction, const struct slot *slot)
{
    if (slot->flags & SLOT_WAVE_SIZED)
        return fixed_count(target, slot);
    if (slot->sized_by == FIELD_DMASK)
        return image_data_count(target, instruction);
    if (slot->sized_by) {
        const uint32_t format = get_field(instruction, slot->sized_by);
        return format < MATRIX_FORMAT_ROWS ? slot->count * matrix_format_table[format].eighths / 8U : slot->count;
    }
    unsigned count = slot->count;
    for (size_t i = 0; i < MAX_PIECES; i++)
        count += get_bit(instruction, slot->grows[i]);
    return count;
}
