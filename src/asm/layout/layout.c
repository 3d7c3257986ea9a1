#include "asm/layout/layout.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_PASSES = 200,
    WORD_SIZE = 4,
    BUGGY_BRANCH_WORDS = 0x3f,
};

// Keeps sums of sizes from wrapping. A gap this large is refused when the fragments are joined.
#define LARGEST_GAP (UINT64_C(1) << 44)

static uint64_t fragment_end(const struct fragment *fragment)
{
    return fragment->next ? fragment->end : fragment->subsection->bytes.size + fragment->subsection->zeros;
}

static uint64_t gap_offset(const struct fragment *fragment)
{
    return fragment_end(fragment) + fragment->shift;
}

// The offset in the fragment's section that the value stands for, as a label or as a plain number.
static bool offset_in_section(const struct fragment *fragment, struct value value, int64_t *offset)
{
    *offset = value.number;
    if (value.problem || value.subtract || value.specifier)
        return false;
    if (!value.add)
        return true;
    const struct position position = symbol_position(value.add);
    if (!position.fragment || position_section(position) != fragment->subsection->section)
        return false;
    *offset = (int64_t)((uint64_t)value.number + position_offset(position));
    return true;
}

static bool branch_needs_padding(const struct fragment *fragment, struct value value)
{
    int64_t target;
    if (value_is_number(value))
        return value.number == BUGGY_BRANCH_WORDS;
    // The linker may make any distance of a branch that it fills in.
    if (!offset_in_section(fragment, value, &target) || !binds_locally(value.add))
        return true;
    return (uint64_t)target - gap_offset(fragment) == WORD_SIZE * BUGGY_BRANCH_WORDS;
}

// Where the gap's label lies if it is in the same section. The fragment is NULL otherwise.
static struct position end_of_body(struct assembler *as, const struct fragment *fragment)
{
    const struct value value = asm_value(as, fragment->gap.value);
    const struct position end = value.add && !value.problem ? symbol_position(value.add) : (struct position){0};
    return end.fragment && position_section(end) == fragment->subsection->section ? end : (struct position){0};
}

// How many bytes lie between a preferred alignment and its label, if the first of them is at `start`. The alignments
// among them depend on that. It looks only so far ahead, and takes a body with more gaps to be large.
static uint64_t body_size(const struct fragment *fragment, struct position end, uint64_t start)
{
    enum { MOST_GAPS = 256 };
    if (end.fragment->subsection != fragment->subsection)
        return end.fragment->subsection->number > fragment->subsection->number ? UINT64_MAX : 0;
    if (end.offset < fragment->end || end.fragment == fragment)
        return 0;
    uint64_t shift = start - fragment->end;
    for (size_t i = 0; i < MOST_GAPS && (fragment = fragment->next); i++) {
        if (fragment == end.fragment)
            return end.offset + shift - start;
        const struct gap *gap = &fragment->gap;
        shift += gap->kind == GAP_ALIGNMENT ? alignment_padding(gap, fragment->end + shift) : gap->size;
    }
    return fragment ? UINT64_MAX : 0;
}

// The least power of two that holds the body, or the preferred alignment if that is less. Moving the body can make it
// grow, and then the alignment grows again; it never shrinks.
static uint64_t chosen_alignment(struct assembler *as, const struct fragment *fragment)
{
    const struct position end = end_of_body(as, fragment);
    uint64_t alignment = 1;
    for (uint64_t tried = 0; end.fragment && tried != alignment;) {
        tried = alignment;
        const uint64_t size = body_size(fragment, end, align_up(gap_offset(fragment), tried));
        while (alignment < fragment->gap.alignment && alignment < size)
            alignment *= 2;
    }
    return alignment;
}

// A value that is no number gives no bytes for now; check_gap() reports it.
static uint64_t wanted_size(struct assembler *as, const struct fragment *fragment)
{
    const struct gap *gap = &fragment->gap;
    const struct value value = asm_value(as, gap->value);
    char bytes[LONGEST_LEB];
    int64_t number = value_is_number(value) ? value.number : 0;
    switch (gap->kind) {
    case GAP_PREFERRED_ALIGNMENT:
        return align_up(gap_offset(fragment), chosen_alignment(as, fragment)) - gap_offset(fragment);
    case GAP_FILL:
        return number <= 0 ? 0 : (uint64_t)number < LARGEST_GAP ? (uint64_t)number * gap->pattern.size : LARGEST_GAP;
    case GAP_ORIGIN:
        if (!offset_in_section(fragment, value, &number) || number < 0 || (uint64_t)number < gap_offset(fragment))
            return 0;
        return (uint64_t)number < LARGEST_GAP ? (uint64_t)number - gap_offset(fragment) : LARGEST_GAP;
    case GAP_AFTER_BRANCH:
        return gap->size || branch_needs_padding(fragment, value) ? WORD_SIZE : 0;
    default: // These and branches never shrink, so that the passes come to an end.
        return write_leb(number, gap->kind == GAP_SIGNED_LEB, gap->size, bytes);
    }
}

// Returns a gap whose size changed, or NULL.
static struct gap *resize(struct assembler *as, struct fragment *fragment, struct gap *changed)
{
    const uint64_t size = wanted_size(as, fragment);
    if (size == fragment->gap.size)
        return changed;
    fragment->gap.size = size;
    return &fragment->gap;
}

// Alignments and origins follow from what lies before them, so they are sized on the way.
static bool is_sized_in_place(const struct gap *gap)
{
    return gap->kind == GAP_ALIGNMENT || gap->kind == GAP_PREFERRED_ALIGNMENT || gap->kind == GAP_ORIGIN;
}

static struct gap *place_fragments(struct assembler *as, struct asm_section *section, struct gap *changed)
{
    uint64_t start = 0;
    for (size_t i = 0; i < section->subsections.count; i++) {
        struct subsection *subsection = section->subsections.items[i];
        for (struct fragment *fragment = &subsection->first; fragment->next; fragment = fragment->next) {
            fragment->shift = start;
            if (fragment->gap.kind == GAP_ALIGNMENT)
                fragment->gap.size = alignment_padding(&fragment->gap, gap_offset(fragment));
            else if (is_sized_in_place(&fragment->gap))
                changed = resize(as, fragment, changed);
            start += fragment->gap.size;
        }
        subsection->last->shift = start;
        start += fragment_end(subsection->last);
    }
    section->size = start;
    return changed;
}

static struct gap *resize_gaps(struct assembler *as, const struct asm_section *section, struct gap *changed)
{
    for (size_t i = 0; i < section->subsections.count; i++)
        for (struct fragment *fragment = &section->subsections.items[i]->first; fragment; fragment = fragment->next)
            if (fragment->gap.value && !is_sized_in_place(&fragment->gap))
                changed = resize(as, fragment, changed);
    return changed;
}

static int compare_subsections(const void *a, const void *b)
{
    const uint64_t first = (*(struct subsection *const *)a)->number;
    const uint64_t second = (*(struct subsection *const *)b)->number;
    return (first > second) - (first < second);
}

void lay_out_sections(struct assembler *as)
{
    struct asm_section *const *sections = as->sections.all.items;
    const size_t count = as->sections.all.count;
    for (size_t i = 0; i < count; i++)
        if (sections[i]->subsections.count > 1)
            qsort((void *)sections[i]->subsections.items, sections[i]->subsections.count, sizeof(struct subsection *),
                  compare_subsections);
    struct gap *changed = NULL;
    for (size_t pass = 0; pass < MOST_PASSES; pass++) {
        changed = NULL;
        as->evaluator.epoch++;
        for (size_t i = 0; i < count; i++)
            changed = place_fragments(as, sections[i], changed);
        as->evaluator.epoch++;
        for (size_t i = 0; i < count; i++)
            changed = resize_gaps(as, sections[i], changed);
        if (!changed && pass)
            return;
    }
    if (changed)
        asm_error_at(as, changed->location, "the size of this never settles: it depends on labels that it moves");
    asm_halt(as);
}

static void check_gap(struct assembler *as, const struct fragment *fragment)
{
    const struct gap *gap = &fragment->gap;
    int64_t number;
    if (gap->kind == GAP_ALIGNMENT && gap->size % gap->pattern.size) {
        asm_error_at(as, gap->location, "the padding of %" PRIu64 " bytes is no multiple of the %d-byte fill value",
                     gap->size, gap->pattern.size);
    } else if (gap->kind == GAP_PREFERRED_ALIGNMENT) {
        struct asm_section *section = fragment->subsection->section;
        const uint64_t alignment = chosen_alignment(as, fragment);
        section->alignment = alignment > section->alignment ? alignment : section->alignment;
        if (!end_of_body(as, fragment).fragment)
            asm_error_at(as, gap->location, "'%.*s' must be a label in this section",
                         SLICE_ARGS(gap->value->symbol->name));
    } else if (gap->kind == GAP_ORIGIN) {
        const struct value value = asm_value(as, gap->value);
        if (!offset_in_section(fragment, value, &number))
            asm_refuse_value(as, value, gap->location);
        else if (number < 0 || (uint64_t)number < gap_offset(fragment))
            asm_error_at(as, gap->location, "'.org' cannot go back from offset %" PRIu64 " to %" PRId64,
                         gap_offset(fragment), number);
    } else if (gap->value && gap->kind != GAP_AFTER_BRANCH) {
        if (asm_require_number(as, gap->value, gap->location, &number) && gap->kind == GAP_FILL && number < 0)
            asm_error_at(as, gap->location, "the count is negative: %" PRId64, number);
    }
    if (gap->size >= LARGEST_GAP && fragment->subsection->section->type == SHT_NOBITS)
        asm_error_at(as, gap->location, "this reserves more than 2^44 bytes");
}

static bool check_gaps(struct assembler *as, const struct asm_section *section)
{
    for (size_t i = 0; i < section->subsections.count; i++) {
        for (struct fragment *fragment = &section->subsections.items[i]->first; fragment->next;
             fragment = fragment->next) {
            check_gap(as, fragment);
            if (section->type != SHT_NOBITS && !claim_section_bytes(as, fragment->gap.size, fragment->gap.location))
                return false;
        }
    }
    return true;
}

static void write_gap(struct assembler *as, const struct gap *gap, char *out)
{
    if (gap->kind == GAP_UNSIGNED_LEB || gap->kind == GAP_SIGNED_LEB) {
        const struct value value = asm_value(as, gap->value);
        write_leb(value_is_number(value) ? value.number : 0, gap->kind == GAP_SIGNED_LEB, gap->size, out);
    } else if (gap->size) {
        write_pattern(as, gap->pattern, out, gap->size);
    }
}

static void join_section(struct assembler *as, struct asm_section *section)
{
    struct subsection *first = section->subsections.items[0];
    if (section->size == first->bytes.size) {
        section->data = section->size ? first->bytes.data : memory_alloc(as->memory, 1, 1);
        return;
    }
    section->data = memory_resize(as->memory, NULL, section->size, 1);
    for (size_t i = 0; i < section->subsections.count; i++) {
        struct subsection *subsection = section->subsections.items[i];
        uint64_t start = 0;
        for (const struct fragment *fragment = &subsection->first; fragment; fragment = fragment->next) {
            const uint64_t end = fragment_end(fragment);
            if (end > start)
                memcpy(section->data + start + fragment->shift, subsection->bytes.data + start, end - start);
            write_gap(as, &fragment->gap, section->data + gap_offset(fragment));
            start = end;
        }
        buffer_free(&subsection->bytes);
    }
}

bool join_fragments(struct assembler *as)
{
    for (size_t i = 0; i < as->sections.all.count; i++) {
        struct asm_section *section = as->sections.all.items[i];
        if (as->halted || !check_gaps(as, section))
            return false;
        if (section->type != SHT_NOBITS)
            join_section(as, section);
    }
    return true;
}
