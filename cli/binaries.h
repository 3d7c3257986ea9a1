// What dis, objdump, info and extract share: a parallel job for each chosen code object in the files of a command line.
#ifndef WAVESMITH_CLI_BINARIES_H
#define WAVESMITH_CLI_BINARIES_H

#include "dis/selection.h"
#include "jobs.h"

#define CHOOSE_MCPU_OPTION {"-mcpu", "PROCESSOR", "Only the code for this processor or target id", OPTION_PLAIN}
#define KERNEL_OPTION                                                                                                  \
    {"--kernel", "PATTERN", "Only kernels whose name has PATTERN in it, or fits its * and ?", OPTION_PLAIN}
#define DECOMPRESSED_LIMIT_OPTION                                                                                      \
    {"--max-decompressed-size", "BYTES", "The most that one bundle may decompress to (default: 1 GiB)", OPTION_PLAIN}

struct binary {
    const struct container *container;
    const struct container_member *member;
    const char *name; // For messages.
    const struct kernel_pattern *kernels;
    size_t repeat; // How many members of its bundle before it would have the same file name.
};

struct binary_work {
    const struct invocation *invocation;
    void (*work)(void *context, const struct binary *binary, const struct job *job);
    void *context;
    struct selection selection;
    bool target_overrides; // A file that is no container is taken whatever its processor, as by llvm-objdump.
    uint64_t decompressed_limit;
    unsigned threads;
    struct target target; // What selection.target points to.
};

// Reads -mcpu, -j and the limit. Reports what is wrong with them or with the operands, and returns false.
bool binary_work_from_options(struct binary_work *work, size_t mcpu_option, size_t jobs_option, size_t limit_option);

// `out` may be NULL. Returns how many code objects there were; errors are counted by the invocation's diagnostics.
size_t for_each_binary(const struct binary_work *work, struct stream *out);

// A path in the folder that no other member of the container has. Nothing in the input can make it lead elsewhere.
const char *binary_path(struct memory *memory, const char *folder, const struct binary *binary, const char *extension);

// Reports two operands whose members binary_path() would give the same paths, and returns false.
bool file_names_differ(const struct invocation *invocation);

// Makes the folder and its parents, or reports why it cannot.
bool make_folder(const struct invocation *invocation, const char *path);

#endif
