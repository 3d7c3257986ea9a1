// The linker's options, which `cc` also takes through -Wl and -Xlinker.
#ifndef WAVESMITH_CLI_STAND_INS_LD_H
#define WAVESMITH_CLI_STAND_INS_LD_H

#include "commands/command.h"

#include <wavesmith.h>

// The words may name no files. Reports what is wrong with them, and returns false.
bool read_linker_words(const struct invocation *invocation, const char *const *words, size_t count,
                       ws_assemble_options *chosen);

#endif
