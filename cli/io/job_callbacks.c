#include "io/job_callbacks.h"

void forward_diagnostic(void *context, const ws_diagnostic *diagnostic)
{
    const struct job *job = ((const struct job_callbacks *)context)->job;
    if (diagnostic->severity == WS_SEVERITY_PRINT) {
        forward_text(context, diagnostic->message, diagnostic->message_size);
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

bool forward_text(void *context, const void *data, size_t size)
{
    return stream_write(((const struct job_callbacks *)context)->job->out, (struct slice){data, size});
}

ws_read_options job_read_options(struct job_callbacks *callbacks, ws_read_options options)
{
    options.size = sizeof options;
    options.on_diagnostic = forward_diagnostic;
    options.on_write = forward_text;
    options.context = callbacks;
    options.thread_count = callbacks->job->threads;
    return options;
}

bool guard_callback(struct job_callbacks *callbacks, struct memory *memory, void (*work)(void *context), void *context)
{
    callbacks->out_of_memory |= !memory_guard(memory, work, context);
    return !callbacks->out_of_memory;
}

bool finish_call(const struct job_callbacks *callbacks, ws_status status)
{
    if (callbacks->out_of_memory || status == WS_NO_MEMORY)
        memory_fail(callbacks->job->memory);
    return status == WS_OK;
}
