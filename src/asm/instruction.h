// Instructions: the assembler as the host of their parser.
#ifndef WAVESMITH_ASM_INSTRUCTION_H
#define WAVESMITH_ASM_INSTRUCTION_H

#include "asm/assembler.h"

void set_up_instruction_host(struct assembler *as);

// Assembles the statement at as->statement, and perhaps the instructions that follow it.
bool assemble_instructions(struct assembler *as);

// After layout.
void tell_listener(struct assembler *as);

#endif
