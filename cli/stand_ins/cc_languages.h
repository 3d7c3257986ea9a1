// What each input of `cc` is. As in clang, the last -x before it says so, or else its name does.
#ifndef WAVESMITH_CLI_STAND_INS_CC_LANGUAGES_H
#define WAVESMITH_CLI_STAND_INS_CC_LANGUAGES_H

#include "commands/command.h"

struct languages {
    bool *needs_preprocessor; // By operand.
    size_t source_count, preprocessed_count;
};

// `x_option` is the index of -x. Reports an input that needs a compiler, and returns false.
bool read_languages(const struct invocation *invocation, size_t x_option, struct languages *out);

#endif
