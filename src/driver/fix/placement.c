// Chooses where in the text each fix goes, and puts it there.
#include "driver/fix/parts.h"

#include "base/scan.h"
#include "base/sort.h"

enum { FARTHEST_MOVE = 64 };

// What speaks against putting something before an instruction.
struct ground {
    const struct barrier *barrier; // Or NULL.
    uint8_t from_clause;           // How many instructions before it is the s_clause that binds it; or 0.
    bool is_delayed;               // An s_delay_alu counts the instructions up to it.
};

static int compare_barriers(const void *left, const void *right)
{
    return compare_places(((const struct barrier *)left)->start, ((const struct barrier *)right)->start);
}

static struct ground *survey_ground(const struct ir_program *program, barrier_list *barriers)
{
    const size_t count = program->instructions.count;
    struct ground *ground =
        memset(memory_resize(program->memory, NULL, count, sizeof *ground), 0, count * sizeof *ground);
    sort_unless_sorted(barriers->items, barriers->count, sizeof *barriers->items, compare_barriers);
    const struct barrier *longest = NULL;
    for (size_t i = 0, next = 0; i < count; i++) {
        const struct ir_instruction *instruction = &program->instructions.items[i];
        for (; next < barriers->count && compare_places(barriers->items[next].start, instruction->place) <= 0; next++)
            if (!longest || longest->start.section != barriers->items[next].start.section ||
                longest->end < barriers->items[next].end)
                longest = &barriers->items[next];
        if (longest && longest->start.section == instruction->place.section && instruction->place.offset < longest->end)
            ground[i].barrier = longest;
        for (size_t j = 1; j <= ir_clause_length(program, instruction) && i + j < count; j++)
            ground[i + j].from_clause = (uint8_t)j;
        if (instruction->code.form && instruction->operation == OPERATION_S_DELAY_ALU)
            for (size_t j = immediate_of(program->target, &instruction->code, IMMEDIATE_DELAY_REACH); j; j--)
                ground[i + j < count ? i + j : i].is_delayed = true;
    }
    return ground;
}

static const char *outermost(struct location location)
{
    while (location_parent(location).source)
        location = location_parent(location);
    return location.where;
}

// A macro call or an inclusion can take a fix for its first instruction, unless it may hold the label that leads there.
static bool starts_statement(const struct inspection *inspection, const struct ir_instruction *instruction,
                             const struct origin *origin)
{
    if (!location_parent(origin->location).source)
        return true;
    const struct ir_block *block = ir_block_of(&inspection->program, instruction);
    if (instruction == ir_first(&inspection->program, block) &&
        (block->starts_function || block[-1].exit != IR_BRANCHES))
        return false;
    const struct origin *before = origin_at(inspection, instruction[-1].place);
    return before && outermost(before->location) != outermost(origin->location);
}

static struct obstacle obstacle_at(const struct inspection *inspection, const struct ground *ground,
                                   const struct ir_instruction *instruction, const struct finding *finding)
{
    const struct origin *origin = origin_at(inspection, instruction->place);
    if (ground->barrier)
        return ground->barrier->obstacle;
    // A clause may hold an s_nop, and then merely ends sooner.
    if (ground->from_clause && finding->kind != FINDING_KIND_CLAUSE_HAZARD)
        return (struct obstacle){"it would split the clause", instruction[-ground->from_clause].place};
    if (!origin)
        return (struct obstacle){.text = "the instruction is written as data"};
    if (starts_statement(inspection, instruction, origin))
        return (struct obstacle){0};
    return (struct obstacle){.text = location_expansion(origin->location).size ? "the place is inside a macro or a loop"
                                                                               : "the place is in an included file"};
}

// A fix does the same further up, as long as it stays in its block and after its cause. A wait for counters must also
// stay after every memory instruction. An s_delay_alu is only a hint, so a fix goes after one if there is no other way.
static void place_insertion(const struct inspection *inspection, const struct ground *ground,
                            struct insertion *insertion)
{
    const struct ir_program *program = &inspection->program;
    const struct finding *finding = insertion->finding;
    const struct ir_instruction *const site = ir_instruction_around(program, finding->site.place);
    const struct ir_instruction *const cause = ir_instruction_around(program, finding->cause.place);
    const struct ir_instruction *const first = ir_first(program, ir_block_of(program, site));
    const struct ir_instruction *chosen = NULL;
    for (const struct ir_instruction *instruction = site;; instruction--) {
        const struct ground *here = &ground[ir_number(program, instruction)];
        if (!obstacle_at(inspection, here, instruction, finding).text && !(chosen && here->is_delayed))
            chosen = instruction;
        if ((chosen == instruction && !here->is_delayed) || instruction == first || instruction - 1 == cause ||
            site - instruction == FARTHEST_MOVE || (WAIT_FINDINGS >> finding->kind & 1 && instruction[-1].event))
            break;
    }
    if (chosen)
        *insertion = (struct insertion){.finding = finding,
                                        .place = chosen->place,
                                        .where = outermost(origin_at(inspection, chosen->place)->location)};
    else
        *insertion = (struct insertion){
            .finding = finding, .obstacle = obstacle_at(inspection, &ground[ir_number(program, site)], site, finding)};
}

static int compare_insertions(const void *left, const void *right)
{
    const struct insertion *a = left;
    const struct insertion *b = right;
    if (!a->where != !b->where)
        return a->where ? -1 : 1;
    return a->where != b->where ? (a->where > b->where) - (a->where < b->where)
                                : (a->finding > b->finding) - (a->finding < b->finding);
}

size_t place_insertions(const struct inspection *inspection, barrier_list *barriers, struct insertion *insertions,
                        size_t count)
{
    struct ground *ground = survey_ground(&inspection->program, barriers);
    size_t placed = 0;
    for (size_t i = 0; i < count; i++) {
        place_insertion(inspection, ground, &insertions[i]);
        placed += insertions[i].where != NULL;
    }
    memory_free(inspection->program.memory, ground);
    sort_unless_sorted(insertions, count, sizeof *insertions, compare_insertions);
    return placed;
}

// `dis` writes a label such as .Lpc_1c on the line of the instruction that it must stay with.
static bool is_attached_label(const char *text)
{
    if (strncmp(text, ".L", 2) != 0)
        return false;
    return !strncmp(text + 2 + strspn(text + 2, "0123456789"), "pc_", 3);
}

// The fix takes the statement's place, after any label, and the statement goes on a new line with the line's indent.
// Returns how much of the old text it has copied.
static const char *append_fix(struct buffer *out, struct slice text, const char *copied, struct insertion *insertion)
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
    const bool goes_above = is_attached_label(start);
    const char *const cut = goes_above ? start : insertion->where;
    buffer_append_slice(out, slice_between(copied, cut));
    const size_t size = out->size;
    for (const char *line = insertion->finding->fix, *after; (after = strchr(line, '\n')); line = after + 1)
        buffer_printf(out, "%s%.*s%s%.*s", goes_above ? "\t" : "", (int)(after - line), line, newline,
                      SLICE_ARGS(indent));
    insertion->text.size = out->size - size;
    return cut;
}

struct slice insert_fixes(struct memory *memory, struct slice text, struct insertion *insertions, size_t count)
{
    struct buffer out = {.memory = memory};
    size_t *ends = MEMORY_ARRAY(memory, size_t, count + 1);
    const char *copied = text.data;
    for (size_t i = 0; i < count; i++) {
        copied = append_fix(&out, text, copied, &insertions[i]);
        ends[i] = out.size;
    }
    buffer_append_slice(&out, slice_between(copied, text.data + text.size));
    memset(buffer_reserve(&out, 1 + SCAN_PADDING), 0, 1 + SCAN_PADDING);
    for (size_t i = 0; i < count; i++)
        insertions[i].text.data = out.data + ends[i] - insertions[i].text.size;
    return buffer_slice(&out);
}
