#include "object/metadata/metadata.h"

#include "base/plain_locale.h"
#include "base/scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_FLOAT = 400, LONGEST_MESSAGE = 1024 };

struct metadata *metadata_get(const struct metadata *map, const char *key)
{
    if (!map || map->kind != METADATA_MAP)
        return NULL;
    const struct slice wanted = slice_of(key);
    for (size_t i = 0; i < map->count; i++)
        if (map->entries[i].key.kind == METADATA_STRING && slice_equal(map->entries[i].key.text, wanted))
            return &map->entries[i].value;
    return NULL;
}

// natural = '0x' HEX+ | '0b' BINARY+ | '0o' OCTAL+ | '0' OCTAL+ | DECIMAL+
static bool parse_natural(struct slice text, uint64_t *out)
{
    unsigned radix = 10;
    size_t at = 0;
    if (text.size > 1 && text.data[0] == '0') {
        const int mark = text.data[1] | 0x20;
        radix = mark == 'x' ? 16 : mark == 'b' ? 2 : 8;
        at = radix != 8 || text.data[1] == 'o' ? 2 : 1;
    }
    *out = 0;
    for (size_t i = at; i < text.size; i++) {
        const unsigned digit = hex_digit_value(text.data[i]);
        if (digit >= radix || __builtin_mul_overflow(*out, radix, out) || __builtin_add_overflow(*out, digit, out))
            return false;
    }
    return at < text.size;
}

static bool parse_float(struct slice text, double *out)
{
    if (text.size >= LONGEST_FLOAT)
        return false;
    char copy[LONGEST_FLOAT];
    char *end = NULL;
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *out = strtod_l(copy, &end, plain_locale());
    return end == copy + text.size;
}

void metadata_guess_kind(struct metadata *scalar)
{
    const struct slice text = scalar->text;
    uint64_t magnitude = 0;
    if (metadata_is_plainly_string(text)) {
        scalar->kind = METADATA_STRING;
    } else if (parse_natural(text, &scalar->number)) {
        scalar->kind = METADATA_UNSIGNED;
    } else if (slice_starts_with(text, "-") &&
               parse_natural((struct slice){text.data + 1, text.size - 1}, &magnitude) &&
               magnitude <= (uint64_t)INT64_MAX + 1) {
        scalar->kind = magnitude ? METADATA_NEGATIVE : METADATA_UNSIGNED;
        scalar->number = -magnitude;
    } else if (slice_is(text, "true") || slice_is(text, "false")) {
        scalar->kind = METADATA_BOOLEAN;
        scalar->number = text.data[0] == 't';
    } else {
        scalar->kind = parse_float(text, &scalar->real) ? METADATA_FLOAT : METADATA_STRING;
    }
}

bool metadata_take_as_expression(struct metadata *scalar, const struct metadata_reporter *reporter)
{
    if (scalar->kind != METADATA_STRING || !reporter || !reporter->has_expressions)
        return false;
    scalar->kind = METADATA_UNSIGNED;
    return scalar->is_expression = *reporter->has_expressions = true;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(const struct metadata *a, const struct metadata *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->kind == METADATA_FLOAT && !isunordered(a->real, b->real))
        return COMPARE(a->real, b->real);
    if (a->kind != METADATA_STRING)
        return COMPARE(a->number, b->number);
    const size_t common = a->text.size < b->text.size ? a->text.size : b->text.size;
    // Keys nearly all start with a dot, and most differ right after it.
    if (common > 1 && a->text.data[0] == b->text.data[0] && a->text.data[1] != b->text.data[1])
        return (unsigned char)a->text.data[1] - (unsigned char)b->text.data[1];
    const int order = common ? memcmp(a->text.data, b->text.data, common) : 0;
    return order ? order : COMPARE(a->text.size, b->text.size);
}

static int compare_entries(const void *left, const void *right)
{
    const struct metadata *a = &((const struct metadata_entry *)left)->key;
    const struct metadata *b = &((const struct metadata_entry *)right)->key;
    const int order = compare_keys(a, b);
    return order ? order : COMPARE(a->place, b->place);
}

// Most maps are a few keys in a writer's own order, for which qsort() takes longer to set up than to sort.
static void sort_entries(struct metadata_entry *entries, size_t count)
{
    enum { FEW = 16 };
    if (count > FEW) {
        qsort(entries, count, sizeof *entries, compare_entries);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const struct metadata_entry entry = entries[i];
        size_t place = i;
        for (; place && compare_entries(&entries[place - 1], &entry) > 0; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

const struct metadata_entry *metadata_sort(struct metadata *map)
{
    // Compilers write their keys in order.
    size_t ordered = 1;
    while (ordered < map->count && compare_keys(&map->entries[ordered - 1].key, &map->entries[ordered].key) < 0)
        ordered++;
    if (ordered >= map->count)
        return NULL;
    sort_entries(map->entries, map->count);
    for (size_t i = 1; i < map->count; i++)
        if (compare_keys(&map->entries[i - 1].key, &map->entries[i].key) == 0)
            return &map->entries[i];
    return NULL;
}

bool metadata_report(const struct metadata_reporter *reporter, enum severity severity, const char *name, size_t place,
                     const char *format, ...)
{
    if (!reporter)
        return false;
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reporter->report(reporter->context, severity, name, place, message);
    return false;
}
