#include "info/graph.h"

#include "base/bytes.h"
#include "base/demangle.h"
#include "base/escape.h"
#include "ir/read.h"
#include "syntax/print.h"

#include <inttypes.h>

struct picture {
    struct stream *out;
    const struct code_object *code;
    struct ir_program program;
    struct target target;
    struct buffer line, operand;
};

// Graphviz reads entities and backslashes in a string. Old versions limit its length, so long texts are sums of short.
static void write_line(struct picture *picture, const char *ending)
{
    enum { LONGEST_PART = 2048 };
    struct buffer *out = &picture->out->text;
    buffer_append_char(out, '"');
    for (size_t i = 0, part = 0; i < picture->line.size; i++) {
        const char c = picture->line.data[i];
        if (++part > LONGEST_PART && (unsigned char)c < 0x80) {
            buffer_append_text(out, "\" + \"");
            part = 0;
        }
        buffer_fill(out, '\\', c == '"' || c == '\\');
        buffer_append_char(out, c);
        buffer_append_text(out, c == '&' ? "amp;" : "");
    }
    buffer_append_text(out, ending);
    buffer_append_char(out, '"');
    picture->line.size = 0;
}

static void append_readable_name(struct buffer *out, struct slice name)
{
    if (!append_demangled(out, name))
        append_printable(out, name);
}

static void append_block_name(struct buffer *out, const struct picture *picture, uint32_t block)
{
    const struct place place = ir_first(&picture->program, &picture->program.blocks.items[block])->place;
    buffer_printf(out, ".L_%" PRIx64, section_index(picture->code, place.section)->address + place.offset);
}

static void write_instruction(struct picture *picture, const struct ir_instruction *item, uint32_t taken)
{
    const struct instruction *instruction = &item->code;
    int64_t distance;
    picture->operand.size = 0;
    buffer_append_text(&picture->line, "  ");
    if (instruction->form && taken != NO_BLOCK && instruction_branch_distance(instruction, &distance))
        append_block_name(&picture->operand, picture, taken);
    if (instruction->form)
        buffer_commit(&picture->line,
                      print_instruction(
                          &picture->target, instruction, buffer_slice(&picture->operand),
                          buffer_reserve(&picture->line, PRINT_CAPACITY + PRINT_SYMBOL_USES * picture->operand.size)));
    else if (instruction->size == 4)
        buffer_printf(&picture->line, ".long 0x%08" PRIx32, load32(item->place.section->data + item->place.offset));
    buffer_append_text(&picture->out->text, "\n    + ");
    write_line(picture, "\\l");
    stream_flush_if_full(picture->out);
}

// A place outside this function gets an oval of its own.
static void write_outside_edge(struct picture *picture, uint32_t from, const struct destination *destination)
{
    struct buffer *out = &picture->out->text;
    const struct function *function = function_at(picture->code, destination->place);
    const struct object_symbol *symbol = function && function->symbol ? function->symbol : destination->symbol;
    if (symbol && symbol->name.size)
        append_readable_name(&picture->line, symbol->name);
    else
        buffer_append_text(&picture->line, "unknown");
    const uint64_t node = symbol ? symbol->ordinal + UINT64_C(1) : 0;
    buffer_printf(out, "  f%" PRIu64 " [shape=oval, label=", node);
    write_line(picture, "");
    buffer_printf(out, "];\n  b%" PRIu32 " -> f%" PRIu64 " [style=dashed];\n", from, node);
}

static void write_block(struct picture *picture, uint32_t index)
{
    struct buffer *out = &picture->out->text;
    const struct ir_program *program = &picture->program;
    const struct ir_block *block = &program->blocks.items[index];
    buffer_printf(out, "  b%" PRIu32 " [label=", index);
    append_block_name(&picture->line, picture, index);
    write_line(picture, ":\\l");
    FOR_INSTRUCTIONS (program, block, instruction)
        write_instruction(picture, instruction,
                          block->jump_count ? ir_jump_target(program, &program->jumps.items[block->first_jump])
                                            : NO_BLOCK);
    buffer_append_text(out, "];\n");
    if (block->next != NO_BLOCK)
        buffer_printf(out, "  b%" PRIu32 " -> b%" PRIu32 "%s;\n", index, block->next,
                      block->exit == IR_BRANCHES ? " [color=firebrick]" : "");
    FOR_JUMPS (program, block, jump) {
        if (jump->to == NO_INSTRUCTION)
            write_outside_edge(picture, index, &jump->destination);
        else
            buffer_printf(out, "  b%" PRIu32 " -> b%" PRIu32 "%s;\n", index, ir_jump_target(program, jump),
                          block->exit == IR_BRANCHES ? " [color=darkgreen]"
                          : block->exit == IR_CALLS  ? " [style=dashed]"
                                                     : "");
    }
    if (!block->jump_count && (block->exit == IR_CALLS || block->exit == IR_JUMPS || block->exit == IR_BRANCHES))
        write_outside_edge(picture, index, &(struct destination){0});
}

void write_flow_graph(const struct job *job, const struct code_object *code, const struct kernel *kernel)
{
    struct picture picture = {job->out, code, {job->memory}, .line.memory = job->memory, .operand.memory = job->memory};
    if (kernel->function && kernel->function->kernel == kernel) {
        ir_read_function(job->memory, code, kernel->function, &picture.program);
        function_target(code, kernel->function, &picture.target);
    }
    // Code that only an unresolved jump or a return reaches is code all the same.
    bool shows_all = false;
    FOR_BLOCKS (&picture.program, block)
        shows_all |= block->is_certain && block->exit == IR_RETURNS;
    buffer_append_text(&job->out->text, "digraph kernel {\n  label=");
    append_readable_name(&picture.line, kernel->name);
    write_line(&picture, "");
    buffer_append_text(&job->out->text, ";\n  labelloc=t;\n  node [shape=box, fontname=monospace];\n");
    for (uint32_t i = 0; i < picture.program.blocks.count; i++)
        if (shows_all || picture.program.blocks.items[i].is_certain)
            write_block(&picture, i);
    buffer_append_text(&job->out->text, "}\n");
    ir_free(&picture.program);
}
