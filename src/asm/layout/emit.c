// Adding bytes, values and gaps to the current section.
#include "asm/assembler.h"
#include "base/bytes.h"
#include "isa/generated_tables.h"
#include "object/kernels.h"

#include <inttypes.h>

// Beyond any address space, and far enough from 2^64 that sums of sizes cannot wrap.
#define LARGEST_NOBITS_SECTION (UINT64_C(1) << 56)

bool claim_section_bytes(struct assembler *as, uint64_t size, struct location location)
{
    const uint64_t limit = as->limits.section_size;
    if (as->sections.total_size <= limit && size <= limit - as->sections.total_size) {
        as->sections.total_size += size;
        return true;
    }
    asm_error_at(as, location, "the sections grow beyond the limit of %" PRIu64 " bytes; --max-section-size raises it",
                 limit);
    asm_halt(as);
    return false;
}

static bool holds_no_bytes(const struct assembler *as)
{
    return as->sections.current->section->type == SHT_NOBITS;
}

static void refuse_contents(struct assembler *as)
{
    asm_error(as, as->statement, "'%.*s' is a @nobits section, which can hold only zeros",
              SLICE_ARGS(as->sections.current->section->key.name));
}

static void add_zeros(struct assembler *as, uint64_t count, bool all_zero)
{
    if (!all_zero)
        refuse_contents(as);
    else if (count > LARGEST_NOBITS_SECTION - as->sections.current->zeros)
        asm_error(as, as->statement, "the section grows beyond 2^56 bytes");
    else
        as->sections.current->zeros += count;
}

void asm_emit_bytes(struct assembler *as, const void *bytes, size_t size)
{
    const char *first = bytes;
    if (as->lines.is_unplaced)
        debug_place_line(as);
    if (holds_no_bytes(as))
        add_zeros(as, size, !size || (!*first && memcmp(first, first + 1, size - 1) == 0));
    else if (claim_section_bytes(as, size, asm_glance(as, as->statement)))
        buffer_append(&as->sections.current->bytes, bytes, size);
}

void asm_emit_number(struct assembler *as, uint64_t value, unsigned size)
{
    asm_emit_bytes(as, &value, size);
}

void write_pattern(const struct assembler *as, struct pattern pattern, char *out, uint64_t size)
{
    if (pattern.is_code)
        pattern = (struct pattern){.bits = code_padding_word(&as->target), .size = sizeof(uint32_t)};
    if (pattern.size == 1 || !pattern.bits) {
        memset(out, (int)(pattern.bits & UINT8_MAX), size);
        return;
    }
    memset(out, 0, size % pattern.size);
    for (uint64_t i = size % pattern.size; i < size; i += pattern.size)
        memcpy(out + i, &pattern.bits, pattern.size);
}

static void emit_padding(struct assembler *as, struct pattern pattern, uint64_t size)
{
    struct buffer *bytes = &as->sections.current->bytes;
    if (holds_no_bytes(as)) {
        add_zeros(as, size, !pattern.bits || !size);
    } else if (claim_section_bytes(as, size, asm_glance(as, as->statement))) {
        write_pattern(as, pattern, buffer_reserve(bytes, size), size);
        bytes->size += size;
    }
}

void emit_pattern(struct assembler *as, struct pattern pattern, uint64_t count)
{
    uint64_t size;
    emit_padding(as, pattern, __builtin_mul_overflow(count, pattern.size, &size) ? UINT64_MAX : size);
}

void asm_emit_zeros(struct assembler *as, uint64_t count)
{
    emit_padding(as, (struct pattern){.size = 1}, count);
}

size_t write_leb(int64_t value, bool is_signed, size_t least_size, char out[LONGEST_LEB])
{
    for (size_t size = 1;; size++) {
        const unsigned low = (unsigned)value & 0x7f;
        value = is_signed ? value >> 7 : (int64_t)((uint64_t)value >> 7);
        const bool is_last = size >= least_size && value == (is_signed && low & 0x40 ? -1 : 0);
        out[size - 1] = (char)(is_last ? low : low | 0x80);
        if (is_last)
            return size;
    }
}

void emit_leb(struct assembler *as, int64_t value, bool is_signed)
{
    char bytes[LONGEST_LEB];
    asm_emit_bytes(as, bytes, write_leb(value, is_signed, 1, bytes));
}

void asm_emit_value(struct assembler *as, const struct expression *value, unsigned size, const char *where)
{
    if (value->kind == EXPRESSION_NUMBER) {
        asm_emit_number(as, (uint64_t)value->number, size);
    } else if (holds_no_bytes(as)) {
        refuse_contents(as);
    } else {
        add_fixup(as, FIXUP_DATA, asm_here(as), size, value, where);
        asm_emit_number(as, 0, size);
    }
}

uint64_t alignment_padding(const struct gap *gap, uint64_t offset)
{
    const uint64_t padding = align_up(offset, gap->alignment) - offset;
    return gap->most && padding > gap->most ? 0 : padding;
}

void emit_gap(struct assembler *as, const struct gap *gap)
{
    struct subsection *current = as->sections.current;
    const struct position here = asm_here(as);
    if (gap->kind == GAP_ALIGNMENT) {
        if (gap->alignment > current->section->alignment)
            current->section->alignment = gap->alignment;
        const uint64_t padding = alignment_padding(gap, here.offset);
        // Layout reports a padding that the pattern does not divide.
        if (here.fragment == &current->first && !current->number && padding % gap->pattern.size == 0) {
            emit_padding(as, gap->pattern, padding);
            return;
        }
    }
    if (holds_no_bytes(as) && (gap->pattern.bits || gap->kind > GAP_ORIGIN)) {
        refuse_contents(as);
        return;
    }
    here.fragment->end = here.offset;
    here.fragment->gap = *gap;
    here.fragment->gap.location = asm_locate(as, gap->location.where);
    here.fragment->next = current->last = ASM_NEW(as, struct fragment);
    current->last->subsection = current;
}

void asm_emit_alignment(struct assembler *as, uint64_t alignment)
{
    emit_gap(as, &(struct gap){.kind = GAP_ALIGNMENT,
                               .pattern.size = 1,
                               .alignment = alignment,
                               .location = asm_glance(as, as->statement)});
}
