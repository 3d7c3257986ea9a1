// The state of one assembly, which all of src/asm shares.
#ifndef WAVESMITH_ASM_ASSEMBLER_H
#define WAVESMITH_ASM_ASSEMBLER_H

#include "asm/assemble.h"
#include "asm/expr/evaluate.h"
#include "asm/instruction.h"
#include "asm/layout/fixup.h"
#include "asm/layout/fragment.h"
#include "asm/predefined.h"
#include "asm/source/source_stack.h"

struct conditional {
    struct location location;
    bool taken; // One of its branches has been chosen.
    bool in_else;
};

// A part of macro_state.argument_text.
struct argument {
    size_t start, size;
};

struct macro_state {
    uint64_t calls;                    // What \@ gives.
    uint64_t name_sizes[32];           // For each first letter, a bit for the size of each macro's name.
    struct buffer argument_text;       // The arguments of the call that is being read ...
    VECTOR(struct argument) arguments; // ... and where each lies in that text.
    bool alternate;                    // After .altmacro.
    bool disabled;                     // After .macros_off.
};

// A run before layout: its offsets are those of positions in its fragment.
struct early_run {
    struct code_run run;
    struct fragment *fragment; // NULL if none is open.
    const struct expression *branch_target;
};

struct declared_vgprs {
    const struct asm_symbol *descriptor;
    int64_t count;
};

struct summarizer {
    VECTOR(struct declared_vgprs) declarations;
    struct early_run open;
    VECTOR(struct early_run) closed;
};

struct late_call {
    void (*run)(struct assembler *as, void *context);
    void *context;
};

struct assembler {
    const char *cursor;
    const char *statement; // Where the current statement's first word starts.
    struct memory *memory;
    const struct assemble_options *options;
    struct buffer *listing; // Or NULL.
    struct object *object;  // Gets its sections and symbols after layout.
    struct diagnostics *diagnostics;
    struct assemble_limits limits; // With the defaults filled in.

    struct source_stack sources;
    struct name_map keywords;
    struct recent_names recent_keywords;
    struct macro_state macros;
    VECTOR(struct conditional) conditionals;
    struct symbol_table symbols;
    struct evaluator evaluator;
    struct section_table sections;
    VECTOR(struct fixup) fixups;
    VECTOR(struct late_call) late_calls;
    struct instruction_state instructions;
    struct register_counters counters;
    struct summarizer summarizer;

    struct buffer strings[4]; // Take turns to hold the strings of a statement that had escapes.
    size_t string_count;
    struct buffer message;
    size_t error_count;
    uint64_t suggestion_work;
    bool has_unplaced_line; // A .loc waits for the next thing that is emitted.
    bool muted;             // The last warning was dropped, so its notes are too.
    bool halted;            // Nothing more is read or reported.

    struct target target;        // Its processor is NULL until a target is known.
    struct debug_state *debug;   // NULL until there is something to tell debuggers.
    struct amdgpu_state *amdgpu; // NULL until the AMDGPU directives make it.
};

// Sets the target that the source names, with the options' attributes, and the symbols that describe it.
void asm_set_target(struct assembler *as, const struct target *target);

// Reports that no target is known yet, if so, and then returns false.
bool asm_require_target(struct assembler *as);

// Has run(as, context) called after layout, when every symbol has its value and asm_bytes_at() works.
// With a listing there is no layout, and no call.
void asm_after_layout(struct assembler *as, void (*run)(struct assembler *as, void *context), void *context);

// asm_find_symbol() for an identifier that lies in the source.
static inline struct asm_symbol *find_source_symbol(struct assembler *as, struct slice name)
{
    return find_recent_name(&as->symbols.recent, &as->symbols.by_name, name);
}

// Like asm_locate(), but the location holds only while its text is being read.
static inline struct location asm_glance(const struct assembler *as, const char *where)
{
    return (struct location){where ? as->sources.top : NULL, where};
}

// Counts text that an expansion gives, or memory that it keeps, against the limit on expansion.
static inline void asm_charge(struct assembler *as, uint64_t bytes)
{
    if (as->sources.top && as->sources.top->parent.source)
        as->sources.work += bytes;
}

// A copy that lasts as long as the job, and is charged.
static inline struct slice asm_keep_text(struct assembler *as, struct slice text)
{
    asm_charge(as, text.size + sizeof(max_align_t));
    return (struct slice){slice_copy(as->memory, text), text.size};
}

// "Did you mean" compares only so many names in one run, so that many errors in a large file stay quick.
static inline bool asm_may_suggest(struct assembler *as, size_t names)
{
    enum { MOST_NAMES = 2000000 };
    const bool may = as->suggestion_work < MOST_NAMES;
    as->suggestion_work += names;
    return may;
}

// Allocates and charges.
#define ASM_NEW(as, type) (asm_charge((as), 2 * sizeof(type)), MEMORY_NEW((as)->memory, type))
#define ASM_PUSH(as, vector) (asm_charge((as), 3 * sizeof *(vector).items), VECTOR_PUSH((as)->memory, vector))

#endif
