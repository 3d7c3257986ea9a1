// What every layer reports, and the one place that a job's reports go through.
#ifndef WAVESMITH_BASE_DIAGNOSTIC_H
#define WAVESMITH_BASE_DIAGNOSTIC_H

#include "base/slice.h"

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE };

// A note belongs to the error or warning before it. All pointers hold only during the callback.
struct diagnostic {
    enum severity severity;
    const char *name; // The stable name of a warning that can be turned off, or NULL.
    const char *message;
    const char *file;         // NULL if the report is about no file.
    size_t line;              // From 1; 0 if the report is about no line.
    size_t column;            // In bytes, from 1.
    struct slice source_line; // Without its line end.
};

struct diagnostics {
    void (*deliver)(void *context, const struct diagnostic *diagnostic); // It never unwinds.
    void *context;
    size_t error_count;
};

void diagnostics_send(struct diagnostics *diagnostics, const struct diagnostic *diagnostic);

// Reports something about a whole file, or about no file. A very long message is cut.
__attribute__((format(printf, 4, 5))) void diagnostics_report(struct diagnostics *diagnostics, enum severity severity,
                                                              const char *file, const char *format, ...);

#endif
