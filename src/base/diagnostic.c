#include "base/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MESSAGE = 4096 };

void diagnostics_send(struct diagnostics *diagnostics, const struct diagnostic *diagnostic)
{
    diagnostics->error_count += diagnostic->severity == SEVERITY_ERROR;
    if (diagnostics->deliver)
        diagnostics->deliver(diagnostics->context, diagnostic);
}

void diagnostics_report(struct diagnostics *diagnostics, enum severity severity, const char *file, const char *format,
                        ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    diagnostics_send(diagnostics, &(struct diagnostic){.severity = severity, .message = message, .file = file});
}
