// What the files behind dump.h share.
#ifndef WAVESMITH_DIS_OBJDUMP_PARTS_H
#define WAVESMITH_DIS_OBJDUMP_PARTS_H

#include "dis/objdump/dump.h"
#include "ir/modes.h"

struct section_relocations {
    VECTOR(struct elf_relocation) list; // In the file's order.
};

struct dump {
    const struct job *job;
    const struct elf_file *elf;
    const struct dump_options *options;
    struct elf_symbols symbols;              // Of .symtab.
    struct section_relocations *relocations; // By the index of the section that they apply to; NULL unless asked for.
    struct source_lines *source_lines;       // NULL unless asked for.
};

bool name_list_has(struct name_list list, struct slice name);

// A section symbol goes by its section's name.
void append_symbol_name(struct buffer *out, const struct dump *dump, const struct elf_symbol *symbol);

const char *relocation_type_name(uint32_t type);

// The symbol and the addend.
void append_relocation_value(struct buffer *out, const struct dump *dump, const struct elf_relocation *relocation);

// The file's code as a program, if it switches the banks of its VGPRs; or else NULL.
const struct ir_program *follow_banks(const struct dump *dump, const struct target *target);

// The banks in one section. Both members are NULL if they are not known.
struct section_banks {
    const struct ir_program *program;
    const struct object_section *section;
};

struct section_banks banks_in(const struct ir_program *program, const struct elf_section *section);

// The modes at an instruction, if a path from a function's start leads there; or else `listed`.
ir_modes banks_at(struct section_banks banks, uint64_t offset, ir_modes listed);

bool dump_code(const struct dump *dump);

// Appends the .amdhsa_kernel block and returns true, or else appends why there is none.
bool dump_descriptor(struct buffer *out, const struct target *target, unsigned version, struct slice name,
                     const char *bytes);

#endif
