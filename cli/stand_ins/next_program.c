// The next program may be a wrapper, such as ccache, that searches the PATH itself and finds us again; or another copy
// of Wavesmith. So each program of a chain is listed in a variable, and none on that list is started a second time.
#include "stand_ins/next_program.h"

#include "base/buffer.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRIED_VARIABLE "WAVESMITH_TRIED"

// One file may be several tools, so the mark has the name too. NULL if there is no program at the path.
static const char *mark_of(struct memory *memory, const char *path, const char *name)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || access(path, X_OK) != 0)
        return NULL;
    struct buffer mark = {.memory = memory};
    buffer_printf(&mark, "[%s %jx %jx]", name, (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return buffer_text(&mark);
}

struct candidate {
    const char *path, *mark;
};

struct candidates {
    VECTOR(struct candidate) list;
};

static struct candidates programs_named(struct memory *memory, const char *name)
{
    struct candidates found = {0};
    for (const char *rest = getenv("PATH"); rest;) {
        const size_t size = strcspn(rest, ":");
        struct buffer path = {.memory = memory};
        buffer_printf(&path, "%.*s/%s", size ? (int)size : 1, size ? rest : ".", name);
        const char *const mark = mark_of(memory, buffer_text(&path), name);
        if (mark)
            *VECTOR_PUSH(memory, found.list) = (struct candidate){buffer_text(&path), mark};
        rest = rest[size] ? rest + size + 1 : NULL;
    }
    return found;
}

const char *claim_next_program(struct memory *memory, const char *name)
{
    const char *const inherited = getenv(TRIED_VARIABLE);
    const char *const own = mark_of(memory, "/proc/self/exe", name);
    struct buffer tried = {.memory = memory};
    buffer_printf(&tried, "%s%s", inherited ? inherited : "", own ? own : "");
    const struct candidates found = programs_named(memory, name);
    size_t first = 0;
    while (own && first < found.list.count && strcmp(found.list.items[first].mark, own) != 0)
        first++;
    // Those before our link come last: they were passed over by whoever ran us.
    for (size_t i = 0; i < found.list.count; i++) {
        const struct candidate *next = &found.list.items[(first + i) % found.list.count];
        if (strstr(buffer_text(&tried), next->mark))
            continue;
        buffer_append_text(&tried, next->mark);
        if (setenv(TRIED_VARIABLE, buffer_text(&tried), true) != 0)
            memory_fail(memory);
        return next->path;
    }
    return NULL;
}
