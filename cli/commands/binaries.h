// What the commands that read binaries share: a parallel job for each chosen code object in their files.
#ifndef WAVESMITH_CLI_COMMANDS_BINARIES_H
#define WAVESMITH_CLI_COMMANDS_BINARIES_H

#include "io/input.h"
#include "io/job_callbacks.h"
#include "options/jobs.h"

#define CHOOSE_MCPU_OPTION {"-mcpu", "PROCESSOR", "Only the code for this processor or target id", OPTION_PLAIN}
#define KERNEL_OPTION                                                                                                  \
    {"--kernel", "PATTERN", "Only kernels whose name has PATTERN in it, or fits its * and ?", OPTION_PLAIN}
#define DECOMPRESSED_LIMIT_OPTION                                                                                      \
    {"--max-decompressed-size", "BYTES", "The most that one bundle may decompress to (default: 1 GiB)", OPTION_PLAIN}

struct binary {
    const char *file; // The name of the input that it is, or is in.
    const ws_member *member;
    size_t repeat; // How many members of its bundle before it would have the same file name.
    // For a call on it. Its diagnostics and text go to the job.
    ws_read_options options;
    struct job_callbacks *callbacks;
};

struct binary_work {
    const struct invocation *invocation;
    void (*work)(void *context, const struct binary *binary, const struct job *job);
    void *context;
    ws_read_options options; // They choose the members, and are the start of each one's own.
    bool target_overrides;   // A file that is no container is taken whatever its processor, as by llvm-objdump.
    unsigned threads;
};

// Reads -mcpu, -j and the limit. Reports what is wrong with them or with the operands, and returns false.
bool binary_work_from_options(struct binary_work *work, size_t mcpu_option, size_t jobs_option, size_t limit_option);

// `out` may be NULL. Returns how many code objects there were; errors are counted by the invocation's diagnostics.
size_t for_each_binary(const struct binary_work *work, struct stream *out);

// The same for one input, as a part of a job, and with no progress bar.
void for_each_binary_in(const struct binary_work *work, const struct input *input, const struct job *job);

// For a command with two operands. Reports a file that cannot be read, and returns false.
bool read_both(const struct invocation *invocation, struct input inputs[2], ws_file files[2]);

// A path in the folder that no other member of the container has. Nothing in the input can make it lead elsewhere.
const char *binary_path(struct memory *memory, const char *folder, const struct binary *binary, const char *extension);

// Reports two operands whose members binary_path() would give the same paths, and returns false.
bool file_names_differ(const struct invocation *invocation);

// Makes the folder and its parents, or reports why it cannot.
bool make_folder(const struct invocation *invocation, const char *path);

#endif
