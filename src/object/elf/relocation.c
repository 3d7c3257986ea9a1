#include "object/elf/relocation.h"

#include "base/bytes.h"

static const struct relocation_kind kinds[RELOCATION_TYPE_COUNT] = {
    [RELOCATION_NONE] = {"R_AMDGPU_NONE", FORMULA_NONE, 0},
    [RELOCATION_ABS32_LO] = {"R_AMDGPU_ABS32_LO", FORMULA_ABSOLUTE, 4},
    [RELOCATION_ABS32_HI] = {"R_AMDGPU_ABS32_HI", FORMULA_ABSOLUTE, 4},
    [RELOCATION_ABS64] = {"R_AMDGPU_ABS64", FORMULA_ABSOLUTE, 8},
    [RELOCATION_REL32] = {"R_AMDGPU_REL32", FORMULA_RELATIVE, 4},
    [RELOCATION_REL64] = {"R_AMDGPU_REL64", FORMULA_RELATIVE, 8},
    [RELOCATION_ABS32] = {"R_AMDGPU_ABS32", FORMULA_ABSOLUTE, 4},
    [RELOCATION_GOTPCREL] = {"R_AMDGPU_GOTPCREL", FORMULA_GOT, 4},
    [RELOCATION_GOTPCREL32_LO] = {"R_AMDGPU_GOTPCREL32_LO", FORMULA_GOT, 4},
    [RELOCATION_GOTPCREL32_HI] = {"R_AMDGPU_GOTPCREL32_HI", FORMULA_GOT, 4},
    [RELOCATION_REL32_LO] = {"R_AMDGPU_REL32_LO", FORMULA_RELATIVE, 4},
    [RELOCATION_REL32_HI] = {"R_AMDGPU_REL32_HI", FORMULA_RELATIVE, 4},
    [RELOCATION_RELATIVE64] = {"R_AMDGPU_RELATIVE64", FORMULA_DYNAMIC, 8},
    [RELOCATION_REL16] = {"R_AMDGPU_REL16", FORMULA_RELATIVE, 2},
};

const struct relocation_kind *relocation_kind(uint32_t type)
{
    return type < RELOCATION_TYPE_COUNT && kinds[type].name[0] ? &kinds[type] : NULL;
}

bool relocation_store(enum relocation_type type, uint64_t value, char *place)
{
    bool fits = true;
    switch (type) {
    case RELOCATION_ABS32_HI:
    case RELOCATION_GOTPCREL32_HI:
    case RELOCATION_REL32_HI:
        value >>= 32;
        break;
    case RELOCATION_REL16:
        // A branch counts words from the end of its instruction.
        fits = value % 4 == 0;
        value = (uint64_t)((int64_t)(value - 4) / 4);
        fits &= fits_signed((int64_t)value, 16);
        break;
    case RELOCATION_ABS32:
    case RELOCATION_REL32:
    case RELOCATION_GOTPCREL:
        fits = fits_signed((int64_t)value, 32) || fits_unsigned((int64_t)value, 32);
        break;
    default:
        break;
    }
    memcpy(place, &value, kinds[type].size);
    return fits;
}

void relocation_store_addend(enum relocation_type type, int64_t addend, char *place)
{
    if (type != RELOCATION_REL16)
        memcpy(place, &addend, kinds[type].size);
    else
        relocation_store(type, (uint64_t)addend, place);
}

int64_t relocation_load_addend(enum relocation_type type, const char *place)
{
    if (type == RELOCATION_REL16)
        return 4 * sign_extend(load16(place), 16) + 4;
    if (kinds[type].size == 8)
        return (int64_t)load64(place);
    return kinds[type].size ? sign_extend(load32(place), 32) : 0;
}
