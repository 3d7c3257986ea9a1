#include "api/call.h"

#include <stdlib.h>

static void deliver(void *context, const struct diagnostic *diagnostic)
{
    static const ws_severity severities[] = {
        [SEVERITY_ERROR] = WS_SEVERITY_ERROR,
        [SEVERITY_WARNING] = WS_SEVERITY_WARNING,
        [SEVERITY_NOTE] = WS_SEVERITY_NOTE,
    };
    const struct call *call = context;
    call->on_diagnostic(call->context, &(ws_diagnostic){.severity = severities[diagnostic->severity],
                                                        .message = diagnostic->message,
                                                        .name = diagnostic->name,
                                                        .file = diagnostic->file,
                                                        .line = diagnostic->line,
                                                        .column = diagnostic->column,
                                                        .source_line = diagnostic->source_line.data,
                                                        .source_line_size = diagnostic->source_line.size});
}

void call_init(struct call *call, ws_diagnostic_callback *on_diagnostic, void *context)
{
    *call = (struct call){.diagnostics = {.deliver = on_diagnostic ? deliver : NULL, .context = call},
                          .on_diagnostic = on_diagnostic,
                          .context = context};
}

ws_status call_run(struct call *call, void (*work)(void *call))
{
    if (!memory_guard(&call->memory, work, call))
        return WS_NO_MEMORY;
    return call->diagnostics.error_count ? WS_BAD_INPUT : WS_OK;
}

ws_status call_refuse(struct call *call, const char *message)
{
    diagnostics_report(&call->diagnostics, SEVERITY_ERROR, NULL, "%s", message);
    return WS_BAD_ARGUMENT;
}

bool copy_options(const void *given, void *ours, size_t our_size)
{
    memset(ours, 0, our_size);
    if (!given)
        return true;
    const size_t size = *(const size_t *)given;
    if (size == 0 || size % sizeof size)
        return false;
    memcpy(ours, given, size < our_size ? size : our_size);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)given)[i])
            return false;
    return true;
}

ws_status start_reading(struct call *call, const ws_read_options *given, ws_read_options *options)
{
    const bool is_known = copy_options(given, options, sizeof *options);
    call_init(call, options->on_diagnostic, options->context);
    if (!options->name)
        options->name = "<input>";
    return is_known && !(options->flags & ~(uint64_t)(WS_RAW_CODE | WS_LLVM_SYNTAX))
               ? WS_OK
               : call_refuse(call, UNKNOWN_OPTIONS);
}

void ws_buffer_free(ws_buffer *buffer)
{
    free(buffer->data);
    *buffer = (ws_buffer){0};
}
