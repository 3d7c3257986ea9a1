// Diagnostics as a person reads them: "file:line:column: error: message", the source line and a caret.
#ifndef WAVESMITH_CLI_IO_REPORT_H
#define WAVESMITH_CLI_IO_REPORT_H

#include "base/buffer.h"
#include "base/diagnostic.h"

// Collects text for standard error and writes it in large pieces, or at once to a terminal. It must not move.
struct reporter {
    struct diagnostics diagnostics;
    struct buffer text;
    const struct diagnostic *latest;
    bool holds_back;    // Even from a terminal, since the command line may yet go to another program.
    bool out_of_memory; // Some diagnostic was cut short.
};

void reporter_init(struct reporter *reporter, struct memory *memory);
void reporter_flush(struct reporter *reporter);

#endif
