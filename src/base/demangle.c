#include "base/demangle.h"

#include "base/escape.h"

#include <libiberty/demangle.h>

// The demangler's stack grows with the name, and back-references let a short name stand for an endless one.
enum { LONGEST_NAME = 4096, LONGEST_RESULT = 64 * 1024 };

struct result {
    char text[LONGEST_RESULT];
    size_t size;
    jmp_buf too_long; // Safe to jump to: this way of calling the demangler allocates nothing.
};

static void collect(const char *text, size_t size, void *context)
{
    struct result *result = context;
    if (size > sizeof result->text - result->size)
        longjmp(result->too_long, 1);
    memcpy(result->text + result->size, text, size);
    result->size += size;
}

static bool demangle(const char *name, struct result *result)
{
    if (setjmp(result->too_long))
        return false;
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, collect, result);
}

bool append_demangled(struct buffer *out, struct slice name)
{
    if (!slice_starts_with(name, "_Z") || name.size > LONGEST_NAME)
        return false;
    char terminated[LONGEST_NAME + 1];
    memcpy(terminated, name.data, name.size);
    terminated[name.size] = '\0';
    struct result result;
    result.size = 0;
    if (!demangle(terminated, &result))
        return false;
    append_printable(out, (struct slice){result.text, result.size});
    return true;
}
