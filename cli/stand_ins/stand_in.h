// The commands in this folder take the command lines of LLVM's tools, so that a build can use Wavesmith unchanged.
//
// Through a link with such a tool's name, the command gets all that the build asks of that tool, C++ and host code
// too. So each decides whether a line is its own before it writes or consumes anything, and calls any other line bad
// usage. main.c then holds the error back, and passes the line to the next program of that name (next_program.h).
#ifndef WAVESMITH_CLI_STAND_INS_STAND_IN_H
#define WAVESMITH_CLI_STAND_INS_STAND_IN_H

#include "commands/command.h"

// The release whose command lines and text the stand-ins have.
#define LLVM_MAJOR "22"
#define LLVM_MINOR "1"
#define LLVM_PATCH "8"
#define LLVM_VERSION LLVM_MAJOR "." LLVM_MINOR "." LLVM_PATCH

// The command for a name such as "clang++" or "ld.lld-22", or NULL.
const struct command *command_of_tool(const char *name);

// The describe_version of llvm-mc and llvm-objdump.
void describe_llvm_version(const struct invocation *invocation, struct buffer *text);

enum file_sort {
    SORT_UNKNOWN, // It is missing, or is a pipe that a look would consume.
    SORT_GPU_OBJECT,
    SORT_GPU_LOADABLE,
    SORT_BUNDLE,
    SORT_HOST_ELF,
    SORT_OTHER,
};

// Looks at the first bytes of a file.
enum file_sort sort_of_file(const char *path);

// Reports a file that only a full linker takes, such as bitcode or an archive, and returns false.
bool is_linkable(const struct invocation *invocation, const char *path);

#endif
