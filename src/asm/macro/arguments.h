// The arguments of a macro call or a loop. They go into as->macros.arguments, with their text in argument_text.
#ifndef WAVESMITH_ASM_MACRO_ARGUMENTS_H
#define WAVESMITH_ASM_MACRO_ARGUMENTS_H

#include "asm/assembler.h"
#include "asm/macro/template.h"

// Reads to the end of the statement, and gives each parameter its argument or its fallback.
bool read_call_arguments(struct assembler *as, struct slice macro_name, const struct parameter_list *parameters);

// Reads any number of arguments, to the end of the statement.
bool read_argument_list(struct assembler *as);

// Reads one argument, in place of all others.
bool read_lone_argument(struct assembler *as, struct slice *out);

// Makes each byte of the lone argument an argument.
void split_into_arguments(struct assembler *as);

#endif
