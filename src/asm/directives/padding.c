// Directives that fill space: alignment, .fill, .space and .org.
#include "asm/directives/data.h"
#include "asm/directives/directive.h"
#include "base/bytes.h"

#include <inttypes.h>

enum { IN_POWERS = 16 }; // In an alignment directive's variant, beside the size of its fill value.

// [',' [expression]], for a fill value of `size` bytes. *out is the value as it was written.
static bool read_fill_value(struct assembler *as, unsigned size, int64_t *out)
{
    const char *where = *asm_peek(as) == ',' ? skip_blanks(as->cursor + 1) : as->cursor;
    return read_optional_number(as, out) &&
           (as->options->allow_truncation || check_fits(as, *out, size, asm_glance(as, where)));
}

static struct pattern pattern_of(int64_t value, unsigned size)
{
    return (struct pattern){.bits = (uint64_t)value & low_mask(8 * size), .size = (uint8_t)size};
}

bool check_alignment(struct assembler *as, int64_t alignment, const char *where)
{
    if (alignment <= 0 || alignment & (alignment - 1))
        return asm_error(as, where, "an alignment must be a power of two, not %" PRId64, alignment);
    if ((uint64_t)alignment > as->limits.alignment)
        return asm_error(as, where,
                         "the alignment %" PRId64 " is beyond the limit of %" PRIu64 "; --max-alignment raises it",
                         alignment, as->limits.alignment);
    return true;
}

bool expand_alignment_exponent(struct assembler *as, int64_t *value, const char *where)
{
    if (*value < 0 || *value > 62)
        return asm_error(as, where,
                         "this directive takes the exponent of the alignment, such as 8 for 256 bytes, and %" PRId64
                         " is out of range",
                         *value);
    *value = INT64_C(1) << *value;
    return true;
}

static void list_alignment(struct assembler *as, const struct gap *gap, bool has_fill)
{
    const unsigned size = gap->pattern.size;
    asm_list(as,
             size == 1   ? "\t.p2align\t%d"
             : size == 2 ? ".p2alignw %d"
                         : ".p2alignl %d",
             __builtin_ctzll(gap->alignment));
    if (has_fill)
        asm_list(as, ", 0x%" PRIx64, gap->pattern.bits);
    if (gap->most)
        asm_list(as, has_fill ? ", %" PRIu64 : ", , %" PRIu64, gap->most);
    asm_list(as, "\n");
}

// (.p2align | .balign) expression [',' [fill] [',' most]]
static bool handle_alignment(struct assembler *as, int variant)
{
    const unsigned size = (unsigned)variant % IN_POWERS;
    const char *where = asm_peek(as);
    int64_t alignment;
    int64_t fill = 0;
    int64_t most = INT64_MAX;
    if (!asm_read_number(as, &alignment))
        return false;
    const char *after_comma = *asm_peek(as) == ',' ? skip_blanks(as->cursor + 1) : "";
    const bool has_fill = *after_comma != ',' && !at_statement_end(after_comma);
    if (!read_fill_value(as, size, &fill) || !read_optional_number(as, &most) || !asm_expect_end(as))
        return false;
    if (!(variant & IN_POWERS))
        alignment += !alignment;
    else if (!expand_alignment_exponent(as, &alignment, where))
        return false;
    if (!check_alignment(as, alignment, where))
        return false;
    if (most < 1)
        return asm_error(as, where, "the most bytes to pad with must be at least 1, not %" PRId64, most);
    struct gap gap = {.kind = GAP_ALIGNMENT,
                      .pattern = pattern_of(fill, size),
                      .alignment = (uint64_t)alignment,
                      .most = most < alignment ? (uint64_t)most : 0,
                      .location.where = where};
    if (!has_fill && as->sections.current->section->flags & SHF_EXECINSTR)
        gap.pattern = (struct pattern){.size = 1, .is_code = true};
    list_alignment(as, &gap, !gap.pattern.is_code);
    emit_gap(as, &gap);
    return true;
}

// .prefalign exponent ',' name ',' ('nop' | fill)
static bool handle_preferred_alignment(struct assembler *as, int variant)
{
    (void)variant;
    const char *where = asm_peek(as);
    int64_t alignment;
    if (!asm_read_number(as, &alignment) || !expand_alignment_exponent(as, &alignment, where) ||
        !check_alignment(as, alignment, where) || !asm_expect(as, ','))
        return false;
    where = asm_peek(as);
    struct asm_symbol *end = asm_read_symbol(as);
    if (!end || !asm_expect(as, ','))
        return false;
    const bool is_code = asm_accept_word(as, "nop");
    const struct location fill_location = asm_glance(as, as->cursor);
    int64_t fill = 0;
    if ((!is_code && !(asm_read_number(as, &fill) && check_fits(as, fill, 1, fill_location))) || !asm_expect_end(as))
        return false;
    asm_list(as, "\t.prefalign\t%d", __builtin_ctzll((uint64_t)alignment));
    asm_list_symbol(as, ", ", end, ", ");
    asm_list(as, is_code ? "nop\n" : "%d\n", (uint8_t)fill);
    emit_gap(as, &(struct gap){.kind = GAP_PREFERRED_ALIGNMENT,
                               .pattern = {(uint8_t)fill, 1, is_code},
                               .value = asm_reference(as, end, SPECIFIER_NONE),
                               .alignment = (uint64_t)alignment,
                               .location.where = where});
    return true;
}

static bool emit_copies(struct assembler *as, const struct expression *count, struct pattern pattern, const char *where)
{
    int64_t number;
    if (!asm_evaluate(as, count, &number))
        emit_gap(as, &(struct gap){.kind = GAP_FILL, .pattern = pattern, .value = count, .location.where = where});
    else if (number >= 0)
        emit_pattern(as, pattern, (uint64_t)number);
    else
        return asm_error(as, where, "the count is negative: %" PRId64, number);
    return true;
}

// (.space | .skip | .zero) expression [',' fill]
static bool handle_space(struct assembler *as, int variant)
{
    (void)variant;
    const char *where = asm_peek(as);
    const struct expression *count = asm_read_expression(as);
    int64_t fill = 0;
    if (!count || !read_fill_value(as, 1, &fill) || !asm_expect_end(as))
        return false;
    if (count->kind != EXPRESSION_NUMBER || count->number) {
        asm_list(as, "\t.zero\t");
        asm_list_expression(as, count);
        asm_list(as, fill ? ",%d\n" : "\n", (int)fill);
    }
    return emit_copies(as, count, pattern_of(fill, 1), where);
}

// .ds expression
static bool handle_storage(struct assembler *as, int size)
{
    const char *where = asm_peek(as);
    int64_t count;
    if (!asm_read_number(as, &count) || !asm_expect_end(as))
        return false;
    // A copy of .fill has at most 8 bytes.
    asm_list(as, "\t.fill\t%" PRId64 ", %d, 0x0\n", size > 8 ? (int64_t)((uint64_t)count * 3) : count,
             size > 8 ? 4 : size);
    return emit_copies(as, asm_number(as, count), (struct pattern){.size = (uint8_t)size}, where);
}

// .fill count [',' size [',' value]]. As in every assembler of this family, only four bytes of the value are used.
static bool handle_fill(struct assembler *as, int variant)
{
    (void)variant;
    const char *where = asm_peek(as);
    const struct expression *count = asm_read_expression(as);
    int64_t size = 1;
    int64_t value = 0;
    int64_t number;
    if (!count || !read_optional_number(as, &size))
        return false;
    if (size < 0)
        return asm_error(as, where, "the size of each copy is negative: %" PRId64, size);
    if (size > 8 && !as->options->allow_truncation)
        return asm_error(as, where, "each copy of '.fill' has at most 8 bytes, not %" PRId64, size);
    size = size > 8 ? 8 : size;
    if (!read_fill_value(as, size && size <= 4 ? (unsigned)size : 8, &value) || !asm_expect_end(as))
        return false;
    if (size > 4 && !fits_unsigned(value, 32) && !as->options->allow_truncation)
        return asm_error(as, where,
                         "'.fill' puts zeros above 32 bits, so it cannot repeat %" PRId64 "; use .quad in a .rept",
                         value);
    asm_list(as, "\t.fill\t");
    asm_list_expression(as, count);
    asm_list(as, ", %" PRId64 ", 0x%" PRIx32 "\n", size, (uint32_t)value);
    if (asm_evaluate(as, count, &number) && number < 0) {
        asm_warning(as, NULL, where, "'.fill' with the negative count %" PRId64 " emits nothing", number);
        return true;
    }
    return !size || emit_copies(as, count, pattern_of((uint32_t)value, (unsigned)size), where);
}

bool read_origin(struct assembler *as, int has_fill)
{
    const char *where = asm_peek(as);
    const struct expression *offset = asm_read_expression(as);
    int64_t fill = 0;
    if (!offset || (has_fill && !read_fill_value(as, 1, &fill)) || !asm_expect_end(as))
        return false;
    asm_list(as, ".org ");
    asm_list_expression(as, offset);
    asm_list(as, ", %d\n", (uint8_t)fill);
    emit_gap(as, &(struct gap){
                     .kind = GAP_ORIGIN, .pattern = pattern_of(fill, 1), .value = offset, .location.where = where});
    return true;
}

const struct directive padding_directives[] = {
    {".p2align", handle_alignment, IN_POWERS | 1},
    {".p2alignw", handle_alignment, IN_POWERS | 2},
    {".p2alignl", handle_alignment, IN_POWERS | 4},
    {".align", handle_alignment, 1},
    {".align32", handle_alignment, 4},
    {".balign", handle_alignment, 1},
    {".balignw", handle_alignment, 2},
    {".balignl", handle_alignment, 4},
    {".prefalign", handle_preferred_alignment, 0},
    {".zero", handle_space, 0},
    {".space", handle_space, 0},
    {".skip", handle_space, 0},
    {".fill", handle_fill, 0},
    {".org", read_origin, true},
    {".ds", handle_storage, 2},
    {".ds.b", handle_storage, 1},
    {".ds.w", handle_storage, 2},
    {".ds.l", handle_storage, 4},
    {".ds.s", handle_storage, 4},
    {".ds.d", handle_storage, 8},
    {".ds.p", handle_storage, 12},
    {".ds.x", handle_storage, 12},
    {0},
};
