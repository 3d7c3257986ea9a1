#include "relay.h"

void relay_diagnostic(void *context, const ws_diagnostic *diagnostic)
{
    const struct job *job = ((const struct relay *)context)->job;
    if (diagnostic->severity == WS_SEVERITY_PRINT) {
        relay_text(context, diagnostic->message, diagnostic->message_size);
        return;
    }
    const enum severity severity = diagnostic->severity == WS_SEVERITY_ERROR     ? SEVERITY_ERROR
                                   : diagnostic->severity == WS_SEVERITY_WARNING ? SEVERITY_WARNING
                                                                                 : SEVERITY_NOTE;
    diagnostics_send(job->diagnostics,
                     &(struct diagnostic){.severity = severity,
                                          .name = diagnostic->name,
                                          .message = diagnostic->message,
                                          .file = diagnostic->file,
                                          .line = diagnostic->line,
                                          .column = diagnostic->column,
                                          .source_line = {diagnostic->source_line, diagnostic->source_line_size}});
}

bool relay_text(void *context, const void *data, size_t size)
{
    return stream_write(((const struct relay *)context)->job->out, (struct slice){data, size});
}

ws_read_options relayed_options(struct relay *relay, ws_read_options options)
{
    options.size = sizeof options;
    options.on_diagnostic = relay_diagnostic;
    options.on_write = relay_text;
    options.context = relay;
    options.thread_count = relay->job->threads;
    return options;
}

bool relay_guard(struct relay *relay, struct memory *memory, void (*work)(void *context), void *context)
{
    relay->out_of_memory |= !memory_guard(memory, work, context);
    return !relay->out_of_memory;
}

bool relay_finish(const struct relay *relay, ws_status status)
{
    if (relay->out_of_memory || status == WS_NO_MEMORY)
        memory_fail(relay->job->memory);
    return status == WS_OK;
}
