// Writes references: as expressions that follow an edit, or as assertions that refuse one.
#include "dis/source/parts.h"

#include "object/elf/relocation.h"

#include <inttypes.h>

enum { LITERAL_OFFSET = 4 };

static void append_base(struct buffer *out, const struct source *source, struct point point)
{
    if (point.kind == POINT_AT_ANCHOR)
        append_anchor(out, source, point.anchor);
    else
        append_label(out, source, point.kind == POINT_AT_END ? "end_" : "pc_", point.anchor.place);
}

static void append_point(struct buffer *out, const struct source *source, struct point point)
{
    append_base(out, source, point);
    append_addend(out, point.addend);
}

void append_difference(struct buffer *out, const struct source *source, struct point from, struct point to,
                       int64_t more)
{
    append_base(out, source, to);
    buffer_append_char(out, '-');
    append_base(out, source, from);
    append_addend(out, to.addend - from.addend + more);
}

static void append_part(struct buffer *out, const struct source *source, const struct reference *reference)
{
    const bool is_part = reference->part != PART_WHOLE;
    buffer_append_text(out, is_part ? "(" : "");
    append_difference(out, source, reference->is_negated ? reference->to : reference->from,
                      reference->is_negated ? reference->from : reference->to, -reference->bias);
    buffer_append_text(out, !is_part ? "" : reference->part == PART_LOW ? ")&0xffffffff" : ")>>32");
}

// What the linker would have resolved to give this literal.
static void append_linked(struct buffer *out, const struct source *source, const struct reference *reference)
{
    static const uint8_t types[2][3] = {{RELOCATION_REL32_LO, RELOCATION_REL32_HI, RELOCATION_REL64},
                                        {RELOCATION_GOTPCREL32_LO, RELOCATION_GOTPCREL32_HI, RELOCATION_GOTPCREL}};
    const struct anchor anchor = reference->to.anchor;
    const bool through_got = anchor.place.section == source->got;
    const char *const specifier = relocation_specifier(types[through_got][reference->part]);
    if (through_got) {
        append_relocation(out, source, source->got, relocation_at(&source->code, anchor.place), specifier, 0);
    } else {
        append_anchor(out, source, anchor);
        buffer_append_text(out, specifier);
    }
    append_addend(out, LITERAL_OFFSET - reference->bias + reference->to.addend - reference->from.addend);
}

// A relocation counts from its own field, where compilers write a fixed "+4" or "+12". Here that is a difference of
// labels too, so that instructions can be put into a sequence.
void append_reference(struct buffer *out, const struct writer *writer, const struct reference *reference)
{
    const struct source *source = writer->source;
    if (reference->kind == REFERENCE_DIFFERENCE) {
        append_part(out, source, reference);
        return;
    }
    if (reference->kind == REFERENCE_LINKED) {
        append_linked(out, source, reference);
    } else {
        const struct object_relocation *relocation =
            relocation_at(&source->code, (struct place){writer->section, reference->at + LITERAL_OFFSET});
        const char *const specifier = relocation_specifier(relocation->type);
        append_relocation(out, source, writer->section, relocation, specifier ? specifier : "",
                          (int64_t)(reference->at - reference->from.anchor.place.offset));
    }
    buffer_append_text(out, "+(.-");
    append_base(out, source, reference->from);
    buffer_append_char(out, ')');
}

static uint64_t offset_of(struct point point)
{
    return point.anchor.place.offset + (uint64_t)point.addend;
}

void write_assertion(const struct writer *writer, struct point from, struct point to, const char *comment)
{
    const struct source *source = writer->source;
    struct buffer *out = writer->out;
    const int64_t distance = (int64_t)(offset_of(to) - offset_of(from));
    if (source->options->llvm_syntax) {
        // A comparison that holds gives -1, and no assembler lets .org go back.
        buffer_append_text(out, "\t.org .+(");
        append_difference(out, source, from, to, 0);
        buffer_printf(out, " != %" PRId64 ")", distance);
    } else {
        buffer_append_text(out, "\t.wavesmith_keep_distance ");
        append_point(out, source, from);
        buffer_append_text(out, ", ");
        append_point(out, source, to);
        buffer_printf(out, ", %" PRId64, distance);
    }
    buffer_printf(out, " ; %s\n", comment);
}

// For a field that is written as a number after all.
void write_assertion_for(const struct writer *writer, const struct reference *reference)
{
    static const char comment[] = "a number in the next statement counts on this";
    const struct place field = {writer->section, reference->at};
    if (reference->part == PART_HIGH)
        return;
    if (reference->kind == REFERENCE_RELOCATED)
        write_assertion(writer, reference->from, (struct point){{NULL, field}, 0, POINT_AT_INSTRUCTION}, comment);
    else if (reference->from.anchor.place.section == reference->to.anchor.place.section)
        write_assertion(writer, reference->from, reference->to, comment);
    else
        warn_at(writer, reference->at, "this address has to be written as a number, so it will not follow an edit");
}
