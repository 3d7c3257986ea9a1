// What `as` and the stand-ins for clang and the linker share: from input files to an output file and its list of
// dependencies.
#ifndef WAVESMITH_CLI_COMMANDS_BUILD_OUTPUTS_H
#define WAVESMITH_CLI_COMMANDS_BUILD_OUTPUTS_H

#include "io/preprocessor.h"
#include "options/source_options.h"

// Their tables start with BUILD_OPTIONS, and their own enums go on from BUILD_OPTION_COUNT.
enum build_option {
    BUILD_OUTPUT = SOURCE_OPTION_COUNT,
    BUILD_RELOCATABLE,
    BUILD_TRIPLE,
    BUILD_VERSION,
    BUILD_DEPENDENCIES,
    BUILD_DEPENDENCY_FILE,
    BUILD_DEPENDENCY_TARGET,
    BUILD_QUOTED_TARGET,
    BUILD_PHONY_TARGETS,
    BUILD_OPTION_COUNT
};

// clang-format off
#define BUILD_OPTIONS                                                                                                \
    SOURCE_OPTIONS,                                                                                                    \
    {"-o --output", "FILE", "Write to FILE", OPTION_JOINED},                                                           \
    {"-c", NULL, "Write a relocatable object for each source, and do not link", OPTION_PLAIN},                         \
    TRIPLE_OPTION,                                                                                                     \
    VERSION_OPTION,                                                                                                    \
    {"-MD -MMD", NULL, "Write the files that the output depends on beside it, as a make rule", OPTION_PLAIN},          \
    {"-MF", "FILE", "Write that rule to FILE", OPTION_JOINED},                                                         \
    {"-MT", "TEXT", "Write TEXT, as it is, for the rule's target", OPTION_JOINED},                                     \
    {"-MQ", "NAME", "The same, but escaped for make", OPTION_JOINED},                                                  \
    {"-MP", NULL, "Add an empty rule for each included file, so that one may be deleted", OPTION_PLAIN}
// clang-format on

#define BUILD_ID_OPTION                                                                                                \
    {"--build-id", "KIND", "Add a build id: fast, md5, sha1, tree, uuid, none or 0xBYTES", OPTION_OPTIONAL_VALUE}
#define CHECK_OPTION {"--check", NULL, "Run `wavesmith check` on each source, and fail on findings", OPTION_PLAIN}

struct planned_output {
    const char *const *inputs;
    size_t input_count;
    const char *output;
};

// Zero-initialise to start.
struct build_plan {
    ws_assemble_options options;
    VECTOR(struct planned_output) outputs;
    unsigned threads;
    const bool *needs_preprocessor; // By operand. NULL for a command that has no preprocessor.
    struct preprocessor preprocessor;
    bool only_preprocesses;
};

// Each function that returns false has reported a bad value.

// Reads BUILD_OPTIONS, but for the output's name. Linking alone needs no triple, so it may be left unread.
bool read_build_options(const struct invocation *invocation, bool reads_triple, struct build_plan *plan);

// `kind` is what follows --build-id=, and may be empty.
bool read_build_id(const struct invocation *invocation, const char *kind, ws_assemble_options *options);

// The path without the last dot of its file name and what follows that.
struct slice without_suffix(const char *path);

// Plans one output of all the operands.
void plan_one_output(const struct invocation *invocation, const char *output, struct build_plan *plan);

// Plans an output for each operand, in `directory`, named after it with `suffix` in place of its own.
bool plan_separate_outputs(const struct invocation *invocation, const char *directory, const char *suffix,
                           struct build_plan *plan);

// An output that fails leaves the old file alone, and does not stop the others.
enum exit_status make_outputs(const struct invocation *invocation, const struct build_plan *plan);

#endif
