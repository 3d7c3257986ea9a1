// -mcpu and -mattr, which every command spells as LLVM does.
#ifndef WAVESMITH_CLI_OPTIONS_TARGET_OPTIONS_H
#define WAVESMITH_CLI_OPTIONS_TARGET_OPTIONS_H

#include "commands/command.h"

#include <wavesmith.h>

#define HSA_TRIPLE "amdgcn-amd-amdhsa"

#define MCPU_OPTION {"-mcpu", "PROCESSOR", "The processor or target id, such as gfx1201 or gfx90a:xnack-", OPTION_PLAIN}
#define MATTR_OPTION {"-mattr", "LIST", "Turn features on or off, such as +wavefrontsize64,-real-true16", OPTION_PLAIN}

// Every -mattr joined by commas, or "". For a command whose input may name the processor.
const char *joined_attributes(const struct invocation *invocation, size_t mattr_option);

// The target lasts until the process ends. `attributes` may be NULL. Reports a bad value and returns NULL.
const ws_target *make_target(const struct invocation *invocation, const char *id, const char *attributes);

// The value of -mcpu, or else the processor that the triple implies. Either may be NULL, and so may the result.
const char *chosen_processor(const char *mcpu, const char *triple);

// If -mcpu is absent, *target is NULL and -mattr is not looked at. Reports a bad value and returns false.
bool target_from_options(const struct invocation *invocation, size_t mcpu_option, size_t mattr_option,
                         const ws_target **target);

// The same for a command that takes a triple, which may stand in for -mcpu.
bool target_for_triple(const struct invocation *invocation, const char *triple, size_t mcpu_option, size_t mattr_option,
                       const ws_target **target);

#endif
