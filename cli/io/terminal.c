#include "io/terminal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_terminal(int descriptor)
{
    // Every diagnostic asks about standard error, so that answer is kept.
    enum { UNKNOWN, NO, YES };
    static atomic_int standard_error;
    if (descriptor != STDERR_FILENO)
        return isatty(descriptor);
    if (standard_error == UNKNOWN)
        standard_error = isatty(descriptor) ? YES : NO;
    return standard_error == YES;
}

bool wants_colour(int descriptor)
{
    if (!is_terminal(descriptor))
        return false;
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}
