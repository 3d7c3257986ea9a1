#include "stand_ins/stand_in.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wavesmith.h>

// cmake/command.cmake makes a link for each name.
static const struct {
    const char *name;
    const struct command *command;
} tools[] = {
    {"clang", &cc_command},    {"clang++", &cc_command},
    {"amdclang", &cc_command}, {"amdclang++", &cc_command},
    {"llvm-mc", &mc_command},  {"llvm-objdump", &objdump_command},
    {"ld.lld", &ld_command},   {"clang-offload-bundler", &bundler_command},
};

const struct command *command_of_tool(const char *name)
{
    const char *const dash = strrchr(name, '-');
    const bool has_version = dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789.")];
    const struct slice bare = has_version ? slice_between(name, dash) : slice_of(name);
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (slice_is(bare, tools[i].name))
            return tools[i].command;
    return NULL;
}

void describe_llvm_version(const struct invocation *invocation, struct buffer *text)
{
    (void)invocation;
    buffer_append_text(text, "LLVM version " LLVM_VERSION "\n\n  Registered Targets:\n    amdgcn - AMD GCN GPUs\n");
}

enum file_sort sort_of_file(const char *path)
{
    struct stat file;
    const bool is_regular = strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode);
    const int descriptor = is_regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return SORT_UNKNOWN;
    Elf64_Ehdr header;
    const ssize_t size = pread(descriptor, &header, sizeof header, 0);
    close(descriptor);
    switch (ws_identify(&header, size < 0 ? 0 : (size_t)size)) {
    case WS_FILE_CODE_OBJECT:
        return header.e_type == ET_REL ? SORT_GPU_OBJECT : SORT_GPU_LOADABLE;
    case WS_FILE_BUNDLE:
        return SORT_BUNDLE;
    case WS_FILE_ELF:
        return SORT_HOST_ELF;
    default:
        return SORT_OTHER;
    }
}

bool is_linkable(const struct invocation *invocation, const char *path)
{
    const enum file_sort sort = sort_of_file(path);
    return sort == SORT_UNKNOWN || sort == SORT_GPU_OBJECT ||
           REFUSE_USAGE(invocation, "%s is no relocatable object for amdgcn, and Wavesmith links nothing else", path);
}
