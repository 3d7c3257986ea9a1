// The directives that only Wavesmith has. `dis` writes them where LLVM's language cannot say what an object holds.
#include "asm/directives/directive.h"

#include "object/layout.h"

#include <inttypes.h>

// .wavesmith_attributes string
static bool read_attributes(struct assembler *as, int variant)
{
    (void)variant;
    const char *const where = asm_peek(as);
    struct slice list;
    struct target_error error;
    if (!asm_require_target(as) || !asm_read_string(as, &list) || !asm_expect_end(as))
        return false;
    asm_charge(as, list.size / 8 * TARGET_COST);
    asm_list(as, "\t.wavesmith_attributes ");
    asm_list_string(as, list);
    asm_list(as, "\n");
    return target_apply_attributes(&as->target, list, &error) || asm_error(as, where, "%s", error.message);
}

enum number_kind { ANY_NUMBER, NOT_ZERO, POWER_OF_TWO, POWER_OF_TWO_OR_ZERO };

static bool read_bounded(struct assembler *as, enum number_kind kind, uint64_t limit, uint64_t *out)
{
    const char *const where = asm_peek(as);
    int64_t number;
    if (!asm_read_number(as, &number))
        return false;
    *out = (uint64_t)number;
    const int least = kind == NOT_ZERO || kind == POWER_OF_TWO;
    if (number >= least && *out < limit && (kind < POWER_OF_TWO || !(*out & (*out - 1))))
        return true;
    return asm_error(as, where, "value out of range: this is %" PRId64 ", but must be %sfrom %d to %" PRIu64, number,
                     kind >= POWER_OF_TWO ? "a power of two " : "", least, limit - 1);
}

static bool read_small(struct assembler *as, enum number_kind kind, uint32_t limit, uint32_t *out)
{
    uint64_t number = 0;
    const bool read = read_bounded(as, kind, limit, &number);
    *out = read ? (uint32_t)number : 0;
    return read;
}

// word | number
static bool read_word(struct assembler *as, enum layout_words words, int64_t *out)
{
    const struct slice word = scan_name(asm_peek(as));
    if (!word.size)
        return asm_read_number(as, out);
    if (!layout_number(words, word, out))
        return asm_expected(as,
                            words == SEGMENT_TYPES ? "a segment type such as LOAD" : "a dynamic tag such as SONAME");
    as->cursor += word.size;
    return true;
}

static bool read_permissions(struct assembler *as, uint32_t *out)
{
    const char *const where = asm_peek(as);
    struct slice letters;
    if (!asm_read_string(as, &letters))
        return false;
    for (size_t i = 0; i < letters.size; i++) {
        const char c = letters.data[i];
        if (c != 'r' && c != 'w' && c != 'x')
            return asm_error(as, where, "a segment's permissions are the letters r, w and x");
        *out |= c == 'r' ? PF_R : c == 'w' ? PF_W : PF_X;
    }
    return true;
}

// part = '@headers' | '@rest_of_page' | section
static bool read_part(struct assembler *as, struct layout_segment *segment)
{
    struct slice name;
    if (!asm_accept(as, '@')) {
        if (!asm_read_name(as, "a section name", &name))
            return false;
        *VECTOR_PUSH(as->memory, segment->sections) = asm_keep_text(as, name);
    } else if (asm_accept_word(as, "headers")) {
        segment->has_headers = true;
    } else if (asm_accept_word(as, "rest_of_page")) {
        segment->fills_page = true;
    } else {
        return asm_expected(as, "@headers or @rest_of_page");
    }
    return true;
}

// .segment type ',' permissions ',' alignment (',' part)*
static bool read_segment(struct assembler *as, struct stated_layout *layout)
{
    struct layout_segment segment = {0};
    int64_t type;
    if (!read_word(as, SEGMENT_TYPES, &type) || !asm_expect(as, ',') || !read_permissions(as, &segment.flags) ||
        !asm_expect(as, ',') ||
        !read_bounded(as, type == PT_LOAD ? POWER_OF_TWO : POWER_OF_TWO_OR_ZERO, LAYOUT_ADDRESS_LIMIT,
                      &segment.alignment))
        return false;
    if (type < 0 || type > UINT32_MAX)
        return asm_error(as, as->statement, "value out of range: a segment's type has 32 bits");
    segment.type = (uint32_t)type;
    while (asm_accept(as, ','))
        if (!read_part(as, &segment))
            return false;
    *VECTOR_PUSH(as->memory, layout->segments) = segment;
    return true;
}

// .dynamic_entry tag [',' (number | string)]
static bool read_entry(struct assembler *as, struct stated_layout *layout)
{
    struct layout_entry entry = {0};
    int64_t value = 0;
    if (!read_word(as, DYNAMIC_TAGS, &entry.tag))
        return false;
    if (!dynamic_tag_is_computed(entry.tag) &&
        !(asm_expect(as, ',') &&
          (dynamic_tag_takes_text(entry.tag) ? asm_read_string(as, &entry.text) : asm_read_number(as, &value))))
        return false;
    entry.text = asm_keep_text(as, entry.text);
    entry.value = (uint64_t)value;
    *VECTOR_PUSH(as->memory, layout->dynamic) = entry;
    return true;
}

// .place section ',' address ',' offset
static bool read_place(struct assembler *as, struct stated_layout *layout)
{
    struct layout_place place;
    if (!asm_read_name(as, "a section name", &place.section))
        return false;
    place.section = asm_keep_text(as, place.section);
    if (!asm_expect(as, ',') || !read_bounded(as, ANY_NUMBER, LAYOUT_ADDRESS_LIMIT, &place.address) ||
        !asm_expect(as, ',') || !read_bounded(as, ANY_NUMBER, LAYOUT_ADDRESS_LIMIT, &place.offset))
        return false;
    *VECTOR_PUSH(as->memory, layout->places) = place;
    return true;
}

// .gnu_hash_table buckets ',' words ',' shift
static bool read_gnu_hash_table(struct assembler *as, struct stated_layout *layout)
{
    return read_small(as, NOT_ZERO, LAYOUT_TABLE_LIMIT, &layout->gnu_hash_buckets) && asm_expect(as, ',') &&
           read_small(as, POWER_OF_TWO, LAYOUT_TABLE_LIMIT, &layout->gnu_hash_words) && asm_expect(as, ',') &&
           read_small(as, ANY_NUMBER, 32, &layout->gnu_hash_shift);
}

static bool read_layout_line(struct assembler *as, struct stated_layout *layout)
{
    if (asm_accept_word(as, ".segment"))
        return read_segment(as, layout);
    if (asm_accept_word(as, ".dynamic_entry"))
        return read_entry(as, layout);
    if (asm_accept_word(as, ".place"))
        return read_place(as, layout);
    if (asm_accept_word(as, ".gnu_hash_table"))
        return read_gnu_hash_table(as, layout);
    if (asm_accept_word(as, ".hash_table"))
        return read_small(as, NOT_ZERO, LAYOUT_TABLE_LIMIT, &layout->hash_buckets);
    if (asm_accept_word(as, ".store_addends"))
        return layout->stores_addends = true;
    return asm_expected(as, ".segment, .dynamic_entry, .place, .gnu_hash_table, .hash_table, .store_addends or "
                            ".end_wavesmith_layout");
}

// .wavesmith_layout line* .end_wavesmith_layout
static bool read_layout(struct assembler *as, int variant)
{
    (void)variant;
    const struct location start = asm_locate(as, as->statement);
    if (as->object->layout)
        asm_error_at(as, start, "a source can have only one .wavesmith_layout");
    struct stated_layout *layout = MEMORY_NEW(as->memory, struct stated_layout);
    as->object->layout = layout;
    asm_expect_end(as);
    while (asm_next_statement(as)) {
        if (asm_accept_word(as, ".end_wavesmith_layout"))
            return asm_expect_end(as);
        if (read_layout_line(as, layout))
            asm_expect_end(as);
    }
    return asm_error_at(as, start, "this .wavesmith_layout has no .end_wavesmith_layout");
}

struct kept_distance {
    const struct expression *distance;
    int64_t bytes;
    struct location location;
};

static void check_kept_distance(struct assembler *as, void *context)
{
    const struct kept_distance *kept = context;
    int64_t bytes;
    if (asm_require_number(as, kept->distance, kept->location, &bytes) && bytes != kept->bytes)
        asm_error_at(as, kept->location,
                     "this distance is now %" PRId64 " bytes, but the code counts on %" PRId64
                     "; undo the edit, or mend the code and then mend or delete this line",
                     bytes, kept->bytes);
}

// .wavesmith_keep_distance from ',' to ',' bytes
static bool read_kept_distance(struct assembler *as, int variant)
{
    (void)variant;
    struct kept_distance *kept = ASM_NEW(as, struct kept_distance);
    const struct expression *from = asm_read_expression(as);
    const struct expression *to = from && asm_expect(as, ',') ? asm_read_expression(as) : NULL;
    if (!to || !asm_expect(as, ',') || !asm_read_number(as, &kept->bytes) || !asm_expect_end(as))
        return false;
    kept->distance = asm_binary(as, OPERATOR_SUBTRACT, to, from);
    kept->location = asm_locate(as, as->statement);
    asm_after_layout(as, check_kept_distance, kept);
    return true;
}

const struct directive wavesmith_directives[] = {
    {".wavesmith_attributes", read_attributes, 0},
    {".wavesmith_keep_distance", read_kept_distance, 0},
    {".wavesmith_layout", read_layout, 0},
    {0},
};
