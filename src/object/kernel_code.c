#include "object/kernel_code.h"

#include "base/bytes.h"

const struct kernel_code_field_row *kernel_code_field_named(struct slice name)
{
    for (size_t i = 0; name.size && i < KERNEL_CODE_FIELD_ROWS; i++)
        if (slice_is(name, kernel_code_field_table[i].name) || slice_is(name, kernel_code_field_table[i].alias))
            return &kernel_code_field_table[i];
    return NULL;
}

static int64_t preset_of(const struct target *target, enum os_abi os_abi, const struct kernel_code_field_row *field)
{
    switch (field->role) {
    case KERNEL_CODE_ROLE_MAJOR:
        return target->processor->major;
    case KERNEL_CODE_ROLE_MINOR:
        return target->processor->minor;
    case KERNEL_CODE_ROLE_STEPPING:
        return target->processor->stepping;
    case KERNEL_CODE_ROLE_WAVE_SIZE:
        return target_has(target, FEATURE_WAVE64) ? 6 : 5;
    case KERNEL_CODE_ROLE_SIGNED:
        return -1;
    case KERNEL_CODE_ROLE_PROGRESS:
        // The last assemblers that made version 2 code objects left it off.
        return os_abi != OS_ABI_HSA && target_meets(target, field->preset_when);
    default:
        return target_meets(target, field->preset_when) ? field->preset : 0;
    }
}

void kernel_code_init(const struct target *target, enum os_abi os_abi, char out[KERNEL_CODE_SIZE])
{
    memset(out, 0, KERNEL_CODE_SIZE);
    for (size_t i = 0; i < KERNEL_CODE_FIELD_ROWS; i++)
        kernel_code_set(out, &kernel_code_field_table[i], preset_of(target, os_abi, &kernel_code_field_table[i]));
}

int64_t kernel_code_get(const char header[KERNEL_CODE_SIZE], const struct kernel_code_field_row *field)
{
    const uint64_t value = load64(header + field->offset) >> field->bits.low & low_mask(field->bits.width);
    return field->role == KERNEL_CODE_ROLE_SIGNED ? sign_extend(value, field->bits.width) : (int64_t)value;
}

bool kernel_code_set(char header[KERNEL_CODE_SIZE], const struct kernel_code_field_row *field, int64_t value)
{
    const uint64_t mask = low_mask(field->bits.width) << field->bits.low;
    char *const place = header + field->offset;
    store64(place, (load64(place) & ~mask) | ((uint64_t)value << field->bits.low & mask));
    // Sources write -1 for "none" in the fields that are whole words.
    return fits_unsigned(value, field->bits.width) ||
           (field->bits.width >= 16 && fits_signed(value, field->bits.width));
}

int kernel_code_wave_size(const struct kernel_code_field_row *field, int64_t value)
{
    if (field->role == KERNEL_CODE_ROLE_WAVE32)
        return value ? 32 : 64;
    return field->role == KERNEL_CODE_ROLE_WAVE_SIZE && (value == 5 || value == 6) ? 1 << value : 0;
}
