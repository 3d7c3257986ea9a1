// The body of a macro or a loop, scanned once into the pieces that each expansion copies.
#ifndef WAVESMITH_ASM_MACRO_TEMPLATE_H
#define WAVESMITH_ASM_MACRO_TEMPLATE_H

#include "asm/macro/state.h"
#include "base/name_map.h"

struct parameter {
    struct slice name;
    struct slice fallback; // Its value if the call gives none.
    bool is_required;
    bool takes_rest; // :vararg
};

struct parameter_list {
    const struct parameter *items;
    size_t count;
    struct name_map by_name; // Filled only for a long list.
};

// The parameter of that name, or NULL.
const struct parameter *find_parameter(const struct parameter_list *parameters, struct slice name);

// The first parameter that the text names with no backslash, or NULL.
const struct parameter *find_bare_parameter(const struct parameter_list *parameters, struct slice text);

// Text to copy, and then something to put in.
struct template_piece {
    struct slice text;
    size_t insert; // The index of a parameter, or one of the values below.
};

#define INSERT_NOTHING SIZE_MAX
#define INSERT_CALL_COUNT (SIZE_MAX - 1) // \@
#define INSERT_OWN_COUNT (SIZE_MAX - 2)  // \+

// Zero-initialise to start.
struct template
{
    VECTOR(struct template_piece) pieces;
    uint64_t fixed_size; // The most that it gives if all arguments are empty.
};

// Replaces what the template held. After .altmacro, a parameter needs no backslash. Only `.rept` leaves "\@" alone.
void compile_template(struct memory *memory, const struct macro_state *macros, struct template *template,
                      struct slice body, const struct parameter_list *parameters, bool has_call_count);

// The most bytes that an expansion with these arguments gives.
uint64_t template_size(const struct template *template, const struct macro_argument *arguments);

// Returns the end of what it wrote, and may touch 32 bytes beyond it. The arguments lie in macros->argument_text.
char *expand_template(const struct macro_state *macros, const struct template *template,
                      const struct macro_argument *arguments, uint64_t own_count, char *out);

#endif
