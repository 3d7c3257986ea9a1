#include "check/finding.h"

#include "base/sort.h"
#include "object/metadata/metadata.h"

struct site metadata_site(const struct kernel *kernel, const struct metadata *value)
{
    return (struct site){.symbol = kernel->descriptor,
                         .document = value ? kernel->metadata_where : NULL,
                         .yaml_offset = value ? value->place : 0};
}

struct finding *add_finding(struct findings *findings, enum finding_kind kind, struct site site, const char *format,
                            ...)
{
    struct buffer *message = &findings->message;
    message->size = 0;
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(message, format, arguments);
    va_end(arguments);
    struct finding *finding =
        findings->wanted >> kind & 1 ? VECTOR_PUSH(findings->memory, findings->list) : &findings->dropped;
    *finding = (struct finding){kind, site, slice_copy(findings->memory, buffer_slice(message)),
                                .sequence = findings->list.count};
    return finding;
}

void offer_fix(struct findings *findings, struct finding *finding, struct slice instructions)
{
    finding->fix = slice_copy(findings->memory, instructions);
    struct buffer *text = &findings->text;
    text->size = 0;
    buffer_append_text(text, finding->message);
    buffer_append_text(text, "; put");
    for (const char *line = finding->fix, *end; (end = strchr(line, '\n'));) {
        const size_t size = (size_t)(end + 1 - line);
        unsigned count = 1;
        while (strncmp(line, line + count * size, size) == 0)
            count++;
        buffer_append_text(text, line == finding->fix ? " '" : " and '");
        buffer_append_slice(text, slice_between(line, end));
        buffer_append_char(text, '\'');
        if (count > 1)
            buffer_printf(text, " %u times", count);
        line += count * size;
    }
    buffer_append_text(text, " before this");
    finding->message = slice_copy(findings->memory, buffer_slice(text));
}

void blame_descriptor(struct finding *finding, const struct kernel *kernel)
{
    finding->cause.symbol = kernel->descriptor;
    finding->cause_message = "the descriptor is here";
}

bool has_finding(const struct findings *findings, enum finding_kind kind)
{
    for (size_t i = 0; i < findings->list.count; i++)
        if (findings->list.items[i].kind == kind)
            return true;
    return false;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    const struct place first = a->site.place;
    const struct place second = b->site.place;
    if (first.section != second.section)
        return !first.section || (second.section && first.section->ordinal < second.section->ordinal) ? -1 : 1;
    if (first.offset != second.offset)
        return first.offset < second.offset ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

void sort_findings(struct findings *findings)
{
    sort_unless_sorted(findings->list.items, findings->list.count, sizeof *findings->list.items, compare_findings);
}

char *finding_name(enum finding_kind kind, char out[FINDING_NAME_CAPACITY])
{
    memcpy(out, finding_kind_names[kind], FINDING_NAME_CAPACITY);
    for (char *gap = out; (gap = strchr(gap, '_'));)
        *gap = '-';
    return out;
}

uint64_t finding_named(struct slice name)
{
    char known[FINDING_NAME_CAPACITY];
    // Each assembly asks this, and the first letter spares it the making of most names.
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (name.size && name.data[0] == finding_kind_names[kind][0] && slice_is(name, finding_name(kind, known)))
            return UINT64_C(1) << kind;
    return 0;
}
