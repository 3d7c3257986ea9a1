// All the code of a code object as one graph of steps, with calls and with branches from one function to another.
#ifndef WAVESMITH_IR_PROGRAM_H
#define WAVESMITH_IR_PROGRAM_H

#include "ir/flow.h"
#include "ir/step.h"

struct block {
    const struct function *function;
    uint32_t first, count; // Of its steps.
    uint32_t next, taken;  // As in struct flow_block, but they may be in another function.
    // The first block of the called routine that it belongs to, or NO_BLOCK.
    uint32_t routine;
    uint32_t first_caller; // Of a block that is called, and ...
    uint32_t next_caller;  // ... of a block that calls: the list of the calls to one place.
    enum flow_exit exit;
    struct destination destination;
    bool is_root; // Control may arrive here from where the graph does not show.
    // The way in and the ways out of a function that returns as the calling convention has it ...
    bool is_convention_entry, is_convention_return;
    bool is_open_entry, is_open_return; // ... and that may have callers which are not known.
    bool is_reached;                    // From a root.
    bool is_certain;                    // From the start of a kernel or of a symbol that is typed as a function.
};

struct program {
    struct memory *memory;
    const struct code_object *code;
    VECTOR(struct step) steps; // By section and offset.
    use_list uses;
    VECTOR(struct block) blocks;
    uint64_t groups; // Of all steps together.
};

// `functions` marks those to take, or is NULL for all.
void program_build(struct memory *memory, const struct code_object *code, const bool *functions, struct program *out);

// The step whose bytes hold the place, or NULL.
const struct step *step_around(const struct program *program, struct place place);
const struct block *block_of(const struct program *program, const struct step *step);

#define FOR_USES(program, step, each)                                                                                  \
    for (const struct use *each = (program)->uses.items + (step)->first_use, *each##_end = (each) + (step)->use_count; \
         (each) < each##_end; (each)++)

static inline const struct step *last_step(const struct program *program, const struct block *block)
{
    return &program->steps.items[block->first + block->count - 1];
}

static inline bool starts_function(const struct program *program, const struct block *block)
{
    return program->steps.items[block->first].place.offset == block->function->start;
}

static inline bool starts_kernel(const struct program *program, const struct block *block)
{
    return block->function->kernel && starts_function(program, block);
}

static inline bool is_typed_function(const struct function *function)
{
    return function->kernel || (function->symbol && function->symbol->type == STT_FUNC);
}

// Compilers leave a branch to the end of a function where a path cannot be taken.
static inline bool is_stated_end(const struct function *function, struct place place)
{
    return place.section == function->section && place.offset == function->end && function->symbol &&
           function->symbol->size;
}

#endif
