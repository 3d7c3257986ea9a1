// Says what a kernel's registers hold at its entry, and follows the pointer to its arguments to name those that it
// loads.
#include "dis/comments/parts.h"

#include "base/escape.h"
#include "base/search.h"
#include "codec/select.h"
#include "ir/solver.h"
#include "object/figures.h"

#include <inttypes.h>

enum { WORD = 4, MOST_POINTERS = 6, LONGEST_NAME = 60 };

// The low half of a register pair that points `offset` bytes into the arguments on every path.
struct pointer {
    uint32_t home;
    int32_t offset;
};

struct state {
    const struct kernel *kernel;
    size_t count;
    struct pointer pointers[MOST_POINTERS];
};

static void append_argument_name(struct buffer *out, const struct metadata *argument, size_t index)
{
    struct slice name = metadata_text(argument, ".name");
    const struct slice kind = metadata_text(argument, ".value_kind");
    name = name.size || !slice_starts_with(kind, "hidden_") ? name : kind;
    if (name.size)
        append_printable(out, (struct slice){name.data, name.size < LONGEST_NAME ? name.size : LONGEST_NAME});
    else
        buffer_printf(out, "argument %zu", index);
}

// Names the arguments in `size` bytes from `start`. Unless `first` is 0, those bytes go to the SGPRs from it on.
static void append_arguments(struct buffer *out, const struct kernel *kernel, uint64_t start, uint64_t size,
                             unsigned first)
{
    const struct metadata list = metadata_list(kernel->metadata, ".args");
    const size_t earlier = out->size;
    const size_t after = PARTITION_POINT(list.count, i, metadata_number(&list.items[i], ".offset", 0) <= start);
    for (size_t i = after ? after - 1 : 0; i < list.count && i < after + size; i++) {
        const uint64_t offset = metadata_number(&list.items[i], ".offset", 0);
        const uint64_t end = offset + metadata_number(&list.items[i], ".size", 0);
        const uint64_t from = offset > start ? offset : start;
        const uint64_t to = end < start + size ? end : start + size;
        if (offset >= start + size)
            break;
        if (from >= to)
            continue;
        buffer_append_text(out, out->size > earlier ? ", " : "");
        if (first) {
            const uint64_t low = (from - start) / WORD;
            append_registers(out,
                             (struct span){(uint16_t)(first + low), (uint16_t)((to - 1 - start) / WORD + 1 - low)});
            buffer_append_text(out, " = ");
        }
        append_argument_name(out, &list.items[i], i);
        if (from > offset)
            buffer_printf(out, "+%" PRIu64, from - offset);
    }
}

static unsigned enabled(const struct target *target, const struct kernel *kernel, const char *directive)
{
    return (unsigned)kernel_field(target, kernel, directive, 0);
}

// A register goes by the name of the directive that enables it, after "user_sgpr_" or "system_sgpr_".
static void append_line(struct buffer *out, struct span registers, const char *meaning)
{
    const char *const after = strstr(meaning, "sgpr_");
    buffer_append_text(out, "\t; ");
    append_registers(out, registers);
    buffer_append_text(out, " = ");
    buffer_append_text(out, after ? after + strlen("sgpr_") : meaning);
    buffer_append_char(out, '\n');
}

static void append_preloaded(struct buffer *out, const struct target *target, const struct kernel *kernel,
                             struct span registers)
{
    const size_t start = out->size;
    buffer_append_text(out, "\t; preloaded: ");
    const size_t names = out->size;
    append_arguments(out, kernel, (uint64_t)WORD * enabled(target, kernel, "user_sgpr_kernarg_preload_offset"),
                     (uint64_t)WORD * registers.count, registers.first);
    const bool has_names = out->size > names;
    out->size = has_names ? out->size : start;
    if (has_names)
        buffer_append_char(out, '\n');
    else
        append_line(out, registers, "preloaded arguments");
}

// Appends their lines unless `out` is NULL, and returns the first register of the pointer to the arguments, or 0.
static unsigned list_user_sgprs(struct buffer *out, const struct target *target, const struct kernel *kernel)
{
    struct span registers = {FIRST_SGPR, 0};
    unsigned pointer = 0;
    FOR_ROWS (user_sgpr, row) {
        registers.first += registers.count;
        registers.count = (uint16_t)(row->count * enabled(target, kernel, row->directive));
        if (registers.count && row->holds == ENTRY_VALUE_KERNARG_POINTER)
            pointer = registers.first;
        if (!out || !registers.count || registers.first + registers.count > FIRST_TTMP)
            continue;
        if (descriptor_field_table[descriptor_field_named(target, slice_of(row->directive))].role ==
            DESCRIPTOR_ROLE_PRELOAD_LENGTH)
            append_preloaded(out, target, kernel, registers);
        else
            append_line(out, registers, row->directive);
    }
    return pointer;
}

static void append_workitem_ids(struct buffer *out, const struct target *target, const struct kernel *kernel)
{
    const unsigned last = enabled(target, kernel, "system_vgpr_workitem_id");
    unsigned width = 0;
    for (size_t i = WORKITEM_ID_PACKING_ROWS; i-- > 0;)
        width = target_meets(target, workitem_id_packing_table[i].when) ? workitem_id_packing_table[i].width : width;
    for (unsigned id = 0; id <= last && id < strlen("xyz"); id++) {
        if (width && last)
            buffer_printf(out, "\t; v0 bits %u:%u = workitem_id_%c\n", (id + 1) * width - 1, id * width, "xyz"[id]);
        else
            buffer_printf(out, "\t; v%u = workitem_id_%c\n", id, "xyz"[id]);
    }
}

void append_entry_registers(struct buffer *out, const struct target *target, const struct kernel *kernel)
{
    list_user_sgprs(out, target, kernel);
    struct span next = {(uint16_t)(FIRST_SGPR + enabled(target, kernel, "user_sgpr_count")), 1};
    FOR_ROWS (system_sgpr, row) {
        if (target_meets(target, row->when) && enabled(target, kernel, row->directive)) {
            append_line(out, next, row->directive);
            next.first++;
        }
    }
    FOR_ROWS (ttmp_meaning, row)
        if (target_meets(target, row->when) && (!row->directive[0] || enabled(target, kernel, row->directive)))
            buffer_printf(out, "\t; %s\n", row->text);
    append_workitem_ids(out, target, kernel);
}

static const struct pointer *pointer_in(const struct state *state, const struct ir_operand *operand)
{
    for (size_t i = 0; operand && operand->registers.count && i < state->count; i++)
        if (state->pointers[i].home == operand->registers.first)
            return &state->pointers[i];
    return NULL;
}

static void enter(void *context, const struct ir_block *block, void *out)
{
    const struct commentary *commentary = context;
    const struct kernel *kernel =
        is_kernel_entry(block) && block->function->kernel->metadata ? block->function->kernel : NULL;
    const unsigned home = kernel ? list_user_sgprs(NULL, commentary->program->target, kernel) : 0;
    *(struct state *)out = (struct state){kernel, home != 0, {{home, 0}}};
}

static bool join(void *context, void *into, const void *other, bool closes_loop)
{
    (void)context;
    (void)closes_loop;
    struct state *state = into;
    const struct state *from = other;
    const size_t before = state->count;
    state->count = 0;
    for (size_t i = 0; state->kernel == from->kernel && i < before; i++) {
        const struct pointer own = state->pointers[i];
        const struct pointer *same = pointer_in(from, &(struct ir_operand){.registers = {(uint16_t)own.home, 1}});
        if (same && same->offset == own.offset)
            state->pointers[state->count++] = own;
    }
    return state->count != before;
}

// A function that is not known may overwrite any register.
static void return_to(void *context, uint32_t routine, const void *returned, void *state)
{
    (void)routine;
    join(context, state, returned ? returned : &(struct state){0}, false);
}

static void name_load(struct commentary *commentary, const struct state *state, const struct ir_instruction *load)
{
    const struct ir_program *program = commentary->program;
    const struct ir_operand *base = ir_operand_in(program, load, FIELD_SBASE);
    const struct pointer *pointer = base && base->registers.count == 2 ? pointer_in(state, base) : NULL;
    const struct ir_operand *index = ir_source(program, load, 1);
    const struct span result = ir_operands(program, load)->registers;
    const int64_t start = pointer ? pointer->offset + memory_offset_of(program->target, &load->code) : -1;
    if (start < 0 || (index && index->registers.count) || result.first < FIRST_SGPR ||
        result.first + result.count > FIRST_TTMP)
        return;
    uint64_t size = (uint64_t)WORD * result.count;
    FOR_ROWS (narrow_scalar_load, row)
        size = selects(&row->which, &load->code) ? row->size : size;
    append_arguments(&commentary->text, state->kernel, (uint64_t)start, size, result.first);
    put_beside(commentary, load);
}

// The pointer that a scalar move or a sum with a constant makes. Its home is 0 if there is none.
static struct pointer made_pointer(const struct ir_program *program, const struct state *state,
                                   const struct ir_instruction *instruction)
{
    const bool adds = ir_has_trait(instruction, TRAIT_ADDS);
    if (!(adds || ir_has_trait(instruction, TRAIT_MOVES)) ||
        instruction_class(&instruction->code) != INSTRUCTION_CLASS_SALU)
        return (struct pointer){0};
    for (unsigned side = 0; side <= adds; side++) {
        const struct pointer *source = pointer_in(state, ir_source(program, instruction, side));
        const struct ir_operand *term = adds ? ir_source(program, instruction, !side) : NULL;
        if (source && (!term || term->kind == OPERAND_CONSTANT || term->kind == OPERAND_LITERAL))
            return (struct pointer){ir_operands(program, instruction)->registers.first,
                                    (int32_t)((uint32_t)source->offset + (term ? (uint32_t)term->value : 0))};
    }
    return (struct pointer){0};
}

static void run_block(void *context, const struct ir_block *block, void *in_out, bool is_final)
{
    struct commentary *commentary = context;
    const struct ir_program *program = commentary->program;
    struct state *state = in_out;
    if (is_final && !(block->events >> MEMORY_EVENT_SCALAR & 1))
        return;
    FOR_INSTRUCTIONS (program, block, instruction) {
        if (!state->count)
            return;
        if (is_final && instruction->event == MEMORY_EVENT_SCALAR && ir_has_trait(instruction, TRAIT_LOADS))
            name_load(commentary, state, instruction);
        const struct pointer made = made_pointer(program, state, instruction);
        FOR_OPERANDS (program, instruction, operand)
            for (size_t i = has_roles(operand, ROLE(WRITE) | ROLE(SCALAR)) ? state->count : 0; i-- > 0;)
                if (span_covers(operand->registers, (struct span){(uint16_t)state->pointers[i].home, 1}))
                    state->pointers[i] = state->pointers[--state->count];
        if (made.home && state->count < MOST_POINTERS)
            state->pointers[state->count++] = made;
    }
}

void name_arguments(struct commentary *commentary)
{
    ir_solve(&(struct ir_problem){.program = commentary->program,
                                  .context = commentary,
                                  .state_size = sizeof(struct state),
                                  .enter = enter,
                                  .run_block = run_block,
                                  .join = join,
                                  .return_to = return_to});
}
