// Puts the fixes of findings into the text of their source.
#include "base/scan.h"
#include "driver/inspection.h"
#include "driver/rigid.h"

#include <stdlib.h>

enum { MOST_ROUNDS = 4 };

struct insertion {
    const char *where;
    const struct finding *finding;
};

// A fix does the same further up, as long as it stays after every label and after its cause. A wait for counters must
// also stay after every memory instruction.
static const struct ir_instruction *instruction_to_fix(const struct ir_program *program, const struct finding *finding,
                                                       const int32_t *rigid_spans)
{
    const struct ir_instruction *instructions = program->instructions.items;
    const struct ir_instruction *instruction = ir_instruction_around(program, finding->site.place);
    const struct ir_instruction *first = &instructions[ir_block_of(program, instruction)->first];
    const struct ir_instruction *cause = ir_instruction_around(program, finding->cause.place);
    while (rigid_spans[instruction - instructions] && instruction > first && instruction - 1 != cause &&
           !(WAIT_FINDINGS >> finding->kind & 1 && instruction[-1].event))
        instruction--;
    return rigid_spans[instruction - instructions] ? NULL : instruction;
}

static const char *obstacle_at(const struct inspection *inspection, const struct ir_instruction *instruction)
{
    if (!instruction)
        return "a branch by a number, an s_clause or an address from s_getpc counts the instructions around the place";
    const struct origin *origin = origin_at(inspection, instruction->place);
    if (!origin)
        return "the instruction is written as data";
    if (location_parent(origin->location).source)
        return location_expansion(origin->location).size ? "the place is inside a macro or a loop"
                                                         : "the place is in an included file";
    return NULL;
}

static int compare_insertions(const void *left, const void *right)
{
    const struct insertion *a = left;
    const struct insertion *b = right;
    return a->where != b->where ? (a->where > b->where) - (a->where < b->where)
                                : (a->finding > b->finding) - (a->finding < b->finding);
}

// The fix takes the statement's place, after any label, and the statement goes on a new line with the line's indent.
static void append_fix(struct buffer *out, struct slice text, const struct insertion *insertion)
{
    const char *const end = text.data + text.size;
    const char *start = insertion->where;
    while (start > text.data && start[-1] != '\n' && start[-1] != '\r')
        start--;
    const struct slice indent = {start, strspn(start, " \t")};
    const char *line_end = insertion->where + strcspn(insertion->where, "\r\n");
    // A last line without an end takes that of the line before.
    if (line_end >= end && start > text.data)
        line_end = start - (start - text.data > 1 && start[-1] == '\n' && start[-2] == '\r' ? 2 : 1);
    const char *newline = line_end >= end || *line_end != '\r' ? "\n" : line_end[1] == '\n' ? "\r\n" : "\r";
    for (const char *line = insertion->finding->fix, *after; (after = strchr(line, '\n')); line = after + 1)
        buffer_printf(out, "%.*s%s%.*s", (int)(after - line), line, newline, SLICE_ARGS(indent));
}

// Returns how many it fixed.
static size_t insert_fixes(struct inspection *inspection, struct slice text, struct buffer *out)
{
    struct findings *findings = &inspection->findings;
    const bool has_code = findings->list.count && inspection->program.memory;
    const int32_t *rigid_spans = has_code ? count_rigid_spans(inspection, true) : NULL;
    // A clause may hold an s_nop, and then merely ends sooner.
    const int32_t *rigid_for_nops = has_code ? count_rigid_spans(inspection, false) : NULL;
    struct insertion *insertions = MEMORY_ARRAY(findings->memory, struct insertion, findings->list.count + 1);
    size_t count = 0;
    for (size_t i = 0; has_code && i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        if (!finding->fix)
            continue;
        const struct ir_instruction *instruction = instruction_to_fix(
            &inspection->program, finding, finding->kind == FINDING_KIND_CLAUSE_HAZARD ? rigid_for_nops : rigid_spans);
        if (!(finding->obstacle = obstacle_at(inspection, instruction)))
            insertions[count++] =
                (struct insertion){origin_at(inspection, instruction->place)->location.where, finding};
    }
    qsort(insertions, count, sizeof *insertions, compare_insertions);
    const char *copied = text.data;
    for (size_t i = 0; i < count; copied = insertions[i++].where) {
        buffer_append_slice(out, slice_between(copied, insertions[i].where));
        append_fix(out, text, &insertions[i]);
    }
    buffer_append_slice(out, slice_between(copied, text.data + text.size));
    size_t kept = 0;
    for (size_t i = 0; i < findings->list.count; i++)
        if (!findings->list.items[i].fix || findings->list.items[i].obstacle)
            findings->list.items[kept++] = findings->list.items[i];
    findings->list.count = kept;
    return count;
}

// A fix can bring another fault to light, as when it mends the address of a call. So the result is checked again.
void fix_source(struct inspection *inspection, const struct source_file *file, const struct assemble_options *options,
                struct buffer *out)
{
    struct memory *memory = inspection->findings.memory;
    const size_t start = out->size;
    bool has_changed = insert_fixes(inspection, file->text, out);
    for (int round = 1; has_changed && round < MOST_ROUNDS; round++) {
        const size_t size = out->size - start;
        char *text = memcpy(memory_alloc(memory, size + 1 + SCAN_PADDING, 1), out->data + start, size);
        struct inspection again;
        inspection_init(&again, memory, inspection->name, inspection->findings.wanted);
        again.findings.baseline = inspection->findings.baseline;
        if (!inspect_source_again(&again, &(struct source_file){file->name, {text, size}, .padded = true}, options))
            return;
        out->size = start;
        has_changed = insert_fixes(&again, (struct slice){text, size}, out);
    }
}
