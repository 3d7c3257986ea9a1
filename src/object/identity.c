#include "object/identity.h"

#include "base/scan.h"
#include "isa/generated_tables.h"

#include <inttypes.h>
#include <stdio.h>

// e_flags. Up to version 3, and outside HSA, a setting is one bit; later it is two, which hold an enum setting.
enum {
    MACHINE_MASK = 0xff,
    XNACK_BIT = 0x100,
    SRAMECC_BIT = 0x200,
    XNACK_SHIFT = 8,
    SRAMECC_SHIFT = 10,
    SETTING_MASK = 3,
    GENERIC_VERSION_1 = 0x1000000,
};

static bool has_wide_settings(struct identity identity)
{
    return identity_version(identity) >= 4;
}

static bool may_be_on(enum setting setting)
{
    return setting == SETTING_ON || setting == SETTING_ANY;
}

struct identity identity_of_target(const struct target *target, enum os_abi os_abi, unsigned version)
{
    struct identity identity = {.os_abi = (uint8_t)os_abi, .flags = target->processor->elf_machine};
    if (os_abi == OS_ABI_HSA)
        identity.abi_version = (uint8_t)(version - CODE_OBJECT_OLDEST);
    if (has_wide_settings(identity))
        identity.flags |= (uint32_t)target->xnack << XNACK_SHIFT | (uint32_t)target->sramecc << SRAMECC_SHIFT;
    else
        identity.flags |= (may_be_on(target->xnack) ? XNACK_BIT : 0) | (may_be_on(target->sramecc) ? SRAMECC_BIT : 0);
    if (identity_version(identity) >= 6 && target_has(target, FEATURE_GENERIC))
        identity.flags |= GENERIC_VERSION_1;
    return identity;
}

static void read_setting(enum setting *setting, struct identity identity, uint32_t bit, unsigned shift)
{
    if (*setting == SETTING_UNSUPPORTED)
        return;
    if (has_wide_settings(identity))
        *setting = (enum setting)(identity.flags >> shift & SETTING_MASK);
    else
        *setting = identity.flags & bit ? SETTING_ON : SETTING_OFF;
    if (*setting == SETTING_UNSUPPORTED)
        *setting = SETTING_ANY;
}

bool identity_target(struct identity identity, struct target *target)
{
    const struct processor *processor = processor_by_elf_machine(identity.flags & MACHINE_MASK);
    if (!processor)
        return false;
    target_init(target, processor);
    read_setting(&target->xnack, identity, XNACK_BIT, XNACK_SHIFT);
    read_setting(&target->sramecc, identity, SRAMECC_BIT, SRAMECC_SHIFT);
    target_set_feature(target, FEATURE_XNACK, target->xnack == SETTING_ON);
    return true;
}

// Sets a setting that is "any" in *flags to what it is in `other`.
static void narrow_setting(uint32_t *flags, uint32_t other, unsigned shift)
{
    const uint32_t mask = (uint32_t)SETTING_MASK << shift;
    if ((*flags & mask) == (uint32_t)SETTING_ANY << shift && (other & mask))
        *flags = (*flags & ~mask) | (other & mask);
}

bool identity_combine(struct identity *identity, struct identity other)
{
    uint32_t flags = identity->flags;
    if (has_wide_settings(other)) {
        narrow_setting(&flags, other.flags, XNACK_SHIFT);
        narrow_setting(&flags, other.flags, SRAMECC_SHIFT);
        narrow_setting(&other.flags, flags, XNACK_SHIFT);
        narrow_setting(&other.flags, flags, SRAMECC_SHIFT);
    }
    if (identity->os_abi != other.os_abi || identity->abi_version != other.abi_version || flags != other.flags)
        return false;
    identity->flags = flags;
    return true;
}

unsigned identity_version(struct identity identity)
{
    return identity.os_abi == OS_ABI_HSA ? identity.abi_version + (unsigned)CODE_OBJECT_OLDEST : 0;
}

static const struct version2_target_row *version2_row(struct version2 version)
{
    for (size_t i = 0; i < VERSION2_TARGET_ROWS; i++) {
        const struct version2_target_row *row = &version2_target_table[i];
        if (row->major == version.major && row->minor == version.minor && row->stepping == version.stepping)
            return row;
    }
    return NULL;
}

bool version2_target(struct version2 version, struct target *target)
{
    const struct version2_target_row *row = version2_row(version);
    struct target_error error;
    char name[TARGET_ID_CAPACITY];
    (void)snprintf(name, sizeof name, "gfx%" PRIu32 "%" PRIu32 "%" PRIx32, version.major, version.minor,
                   version.stepping);
    return target_parse_id(target, slice_of(row ? row->id : name), &error);
}

struct version2 version2_with_xnack(struct version2 version)
{
    const struct version2 next = {version.major, version.minor, version.stepping + 1};
    const struct version2_target_row *row = version2_row(next);
    return row && row->bumped ? next : version;
}

static struct slice architecture_of(struct slice triple)
{
    const char *dash = triple.size ? memchr(triple.data, '-', triple.size) : NULL;
    return dash ? slice_between(triple.data, dash) : triple;
}

// triple = ('amdgcn' | 'amdgpu' [MAJOR ['.' MINOR]]) ('-' PART)*, where any part may name the operating system.
bool triple_parse(struct slice triple, enum os_abi *os_abi)
{
    const struct slice architecture = architecture_of(triple);
    const size_t stem = strlen("amdgpu");
    if (!slice_is(architecture, "amdgcn") &&
        !(slice_starts_with(architecture, "amdgpu") &&
          (architecture.size == stem || char_is(architecture.data[stem], CHAR_DIGIT))))
        return false;
    *os_abi = OS_ABI_NONE;
    const char *const end = triple.data + triple.size;
    for (const char *p = triple.data; p < end; p++) {
        const struct slice rest = slice_between(p, end);
        if (slice_starts_with(rest, "-amdhsa"))
            *os_abi = OS_ABI_HSA;
        else if (slice_starts_with(rest, "-amdpal"))
            *os_abi = OS_ABI_PAL;
        else if (slice_starts_with(rest, "-mesa3d"))
            *os_abi = OS_ABI_MESA3D;
    }
    return true;
}

// amdgpu9.42 is gfx942, amdgpu9.4 is gfx9-4-generic, and amdgpu9 is gfx9-generic. A generation that has no generic
// processor stands for its first.
const struct processor *triple_processor(struct slice triple)
{
    const struct slice architecture = architecture_of(triple);
    if (!slice_starts_with(architecture, "amdgpu") || architecture.size >= PROCESSOR_NAME_CAPACITY)
        return NULL;
    const char *const end = architecture.data + architecture.size;
    const char *const start = architecture.data + strlen("amdgpu");
    const char *const dot = memchr(start, '.', (size_t)(end - start));
    const struct slice major = slice_between(start, dot ? dot : end);
    const struct slice minor = slice_between(dot ? dot + 1 : end, end);
    char name[TARGET_ID_CAPACITY];
    (void)snprintf(name, sizeof name, "gfx%.*s%s%.*s%s", SLICE_ARGS(major), minor.size == 1 ? "-" : "",
                   SLICE_ARGS(minor), minor.size < 2 ? "-generic" : "");
    const struct processor *processor = processor_by_name(slice_of(name));
    for (size_t i = 0; !processor && !dot && major.size == 1 && i < PROCESSOR_COUNT; i++)
        processor = processors[i].major == *start - '0' ? &processors[i] : NULL;
    return processor;
}

bool split_target_name(struct slice text, struct slice *triple, struct slice *id)
{
    enum { TRIPLE_PARTS = 4 };
    for (size_t i = 0, dashes = 0; i < text.size; i++) {
        if (text.data[i] == '-' && ++dashes == TRIPLE_PARTS) {
            *triple = (struct slice){text.data, i};
            *id = (struct slice){text.data + i + 1, text.size - i - 1};
            return true;
        }
    }
    return false;
}

const char *triple_name(enum os_abi os_abi)
{
    switch (os_abi) {
    case OS_ABI_HSA:
        return "amdgcn-amd-amdhsa";
    case OS_ABI_PAL:
        return "amdgcn-amd-amdpal";
    case OS_ABI_MESA3D:
        return "amdgcn-mesa-mesa3d";
    default:
        return "amdgcn-unknown-unknown";
    }
}
