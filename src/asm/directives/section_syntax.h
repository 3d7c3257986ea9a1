// The operands of .section: reading them, and listing them again.
#ifndef WAVESMITH_ASM_DIRECTIVES_SECTION_SYNTAX_H
#define WAVESMITH_ASM_DIRECTIVES_SECTION_SYNTAX_H

#include "asm/assembler.h"

struct section_request {
    struct section_key key;
    uint32_t type;
    uint64_t flags;
    int64_t entry_size;
    int64_t subsection;
    bool has_type, has_flags, comdat, joins_last_group;
};

bool read_section_name(struct assembler *as, struct slice *out);

// Sets the type and the flags that the request's name implies.
void take_implied_attributes(struct section_request *request);

// Reads what follows the name and its comma.
bool read_section_attributes(struct assembler *as, struct section_request *request);

void list_section(struct assembler *as, const struct asm_section *section);

#endif
