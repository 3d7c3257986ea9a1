// A kernel descriptor in a listing, as isa/descriptor_listing.isa lays it out.
#include "dis/objdump/parts.h"

#include "base/bytes.h"
#include "base/escape.h"
#include "object/kernels.h"

#include <inttypes.h>

// LLVM shows this many SGPRs where the descriptor does not count them.
enum { UNCOUNTED_SGPRS = 8, FIRST_VERSION_WITH_DYNAMIC_STACK = 5 };

static uint32_t bits_at(const char *bytes, unsigned offset, struct bit_range bits)
{
    return (uint32_t)(load32(bytes + offset) >> bits.low & low_mask(bits.width));
}

static bool any_set(const char *bytes, const struct descriptor_listing_row *row)
{
    for (unsigned bit = row->bits.low; bit < row->bits.low + row->bits.width; bit++)
        if (bytes[row->offset + bit / 8] >> bit % 8 & 1)
            return true;
    return false;
}

static void explain_refusal(struct buffer *out, struct slice name, const struct descriptor_listing_row *row)
{
    const unsigned low = row->bits.low + (row->name[0] ? 0U : 8U * row->offset);
    buffer_append_text(out, "; error decoding ");
    append_printable(out, name);
    buffer_printf(out, ": kernel descriptor %s%s", row->name, row->name[0] ? " " : "");
    if (row->kind == LISTED_AS_RESERVED && row->bits.width == 1)
        buffer_printf(out, "reserved bit (%u) set", low);
    else if (row->kind == LISTED_AS_RESERVED)
        buffer_printf(out, "reserved bits in range (%u:%u) set", low + row->bits.width - 1, low);
    buffer_printf(out, "%s%s\n", row->kind == LISTED_AS_RESERVED && row->rule[0] ? ", " : "", row->rule);
}

// The highest count that gives the field, where `dis` has to find one that the assembler accepts.
static uint32_t field_value(const struct target *target, const struct descriptor_field_row *field, const char *bytes)
{
    const uint32_t value = bits_at(bytes, field->offset, field->bits);
    const struct descriptor_registers_row *units = descriptor_registers(target);
    switch (field->role) {
    case DESCRIPTOR_ROLE_VGPRS:
        return (value + 1) * (target_has(target, FEATURE_WAVE64) ? units->vgprs64 : units->vgprs32);
    case DESCRIPTOR_ROLE_SGPRS:
        return units->sgprs ? (value + 1) * units->sgprs : UNCOUNTED_SGPRS;
    case DESCRIPTOR_ROLE_ACCUM_OFFSET:
        return (value + 1) * 4;
    default:
        return value;
    }
}

static void append_row(struct buffer *out, const struct target *target, unsigned version,
                       const struct descriptor_listing_row *row, const char *bytes)
{
    if (row->kind == LISTED_AS_FIELD) {
        const size_t index = descriptor_field_named(target, slice_of(row->name));
        const struct descriptor_field_row *field =
            index < DESCRIPTOR_FIELD_ROWS ? &descriptor_field_table[index] : NULL;
        if (field && (field->role != DESCRIPTOR_ROLE_DYNAMIC_STACK || version >= FIRST_VERSION_WITH_DYNAMIC_STACK))
            buffer_printf(out, "\t.amdhsa_%s %" PRIu32 "\n", row->name, field_value(target, field, bytes));
    } else if (row->kind == LISTED_AS_COMMENT) {
        buffer_printf(out, "\t; %s %" PRIu32 "\n", row->name, bits_at(bytes, row->offset, row->bits));
    } else if (row->kind == LISTED_AS_ZERO || row->kind == LISTED_AS_ONE) {
        buffer_printf(out, "\t.amdhsa_%s %d\n", row->name, row->kind == LISTED_AS_ONE);
    } else if (row->kind == LISTED_AS_NONZERO && any_set(bytes, row)) {
        buffer_printf(out, "\t.amdhsa_%s %" PRIu32 "\n", row->name, bits_at(bytes, row->offset, row->bits));
    }
}

bool dump_descriptor(struct buffer *out, const struct target *target, unsigned version, struct slice name,
                     const char *bytes)
{
    struct target own = *target;
    target_set_feature(&own, FEATURE_WAVE64, descriptor_is_wave64(target, bytes));
    const size_t start = out->size;
    buffer_append_text(out, ".amdhsa_kernel ");
    append_printable(out, (struct slice){name.data, name.size - strlen(".kd")});
    buffer_append_char(out, '\n');
    for (size_t i = 0; i < DESCRIPTOR_LISTING_ROWS; i++) {
        const struct descriptor_listing_row *row = &descriptor_listing_table[i];
        if (!target_meets(&own, row->when))
            continue;
        if ((row->kind == LISTED_AS_RESERVED || row->kind == LISTED_AS_UNUSED) && any_set(bytes, row)) {
            out->size = start;
            explain_refusal(out, name, row);
            return false;
        }
        append_row(out, &own, version, row, bytes);
    }
    buffer_append_text(out, ".end_amdhsa_kernel\n");
    return true;
}
