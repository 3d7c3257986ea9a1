#include "api/call.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static void write_error(const struct diagnostic *diagnostic, ws_error *out)
{
    out->column = diagnostic->column;
    if (diagnostic->line)
        (void)snprintf(out->message, sizeof out->message, "%s:%zu:%zu: %s", diagnostic->file, diagnostic->line,
                       diagnostic->column, diagnostic->message);
    else
        (void)snprintf(out->message, sizeof out->message, "%s%s%s", diagnostic->file ? diagnostic->file : "",
                       diagnostic->file ? ": " : "", diagnostic->message);
}

static void deliver(void *context, const struct diagnostic *diagnostic)
{
    static const ws_severity severities[] = {
        [SEVERITY_ERROR] = WS_SEVERITY_ERROR,
        [SEVERITY_WARNING] = WS_SEVERITY_WARNING,
        [SEVERITY_NOTE] = WS_SEVERITY_NOTE,
    };
    struct call *call = context;
    if (call->first_error && diagnostic->severity == SEVERITY_ERROR) {
        write_error(diagnostic, call->first_error);
        call->first_error = NULL;
    }
    if (!call->on_diagnostic)
        return;
    call->on_diagnostic(call->context, &(ws_diagnostic){.severity = severities[diagnostic->severity],
                                                        .message = diagnostic->message,
                                                        .name = diagnostic->name,
                                                        .file = diagnostic->file,
                                                        .line = diagnostic->line,
                                                        .column = diagnostic->column,
                                                        .source_line = diagnostic->source_line.data,
                                                        .source_line_size = diagnostic->source_line.size,
                                                        .message_size = strlen(diagnostic->message)});
}

// Leaves room for a NUL too.
static bool reserve_result(struct call *call, size_t extra)
{
    if (extra < call->result_capacity - call->result.size)
        return true;
    const size_t capacity = 2 * call->result.size + extra + 1;
    char *grown = realloc(call->result.data, capacity);
    if (!grown)
        return false;
    call->result.data = grown;
    call->result_capacity = capacity;
    return true;
}

static bool write_output(void *context, const char *data, size_t size)
{
    struct call *call = context;
    if (call->on_write)
        return call->on_write(call->context, data, size);
    if (!reserve_result(call, size))
        return false;
    memcpy(call->result.data + call->result.size, data, size);
    call->result.size += size;
    return true;
}

void call_init(struct call *call, ws_diagnostic_callback *on_diagnostic, ws_write_callback *on_write, void *context)
{
    *call = (struct call){.diagnostics = {.deliver = on_diagnostic ? deliver : NULL, .context = call},
                          .out = {.text.memory = &call->memory, .sink = {write_output, call}},
                          .on_diagnostic = on_diagnostic,
                          .on_write = on_write,
                          .context = context};
}

void call_keep_first_error(struct call *call, ws_error *error)
{
    if (!error)
        return;
    error->column = 0;
    error->message[0] = '\0';
    call->first_error = error;
    call->diagnostics.deliver = deliver;
}

ws_status call_run(struct call *call, void (*work)(void *call))
{
    if (!memory_guard(&call->memory, work, call))
        return WS_NO_MEMORY;
    if (!stream_flush(&call->out))
        return call->on_write ? WS_WRITE_FAILED : WS_NO_MEMORY;
    return call->diagnostics.error_count ? WS_BAD_INPUT : WS_OK;
}

ws_status call_complete(struct call *call, ws_status status, void (*work)(void *call), ws_buffer *output)
{
    if (status == WS_OK)
        status = call_run(call, work);
    memory_release(&call->memory);
    const bool has_result = status == WS_OK && output && !call->on_write;
    if (has_result && reserve_result(call, 0)) {
        call->result.data[call->result.size] = '\0';
    } else {
        ws_buffer_free(&call->result);
        status = has_result ? WS_NO_MEMORY : status;
    }
    if (output)
        *output = call->result;
    return status;
}

struct job call_job(struct call *call, size_t thread_count)
{
    const unsigned threads = thread_count < UINT_MAX ? (unsigned)thread_count : UINT_MAX;
    return (struct job){&call->memory, &call->out, &call->diagnostics, threads};
}

void call_write_image(struct call *call, const struct image *image)
{
    if (!call->on_write && !reserve_result(call, image->size))
        memory_fail(&call->memory);
    // Small pieces are gathered, to save the caller system calls.
    if (call->on_write && image->size < STREAM_WRITE_SIZE)
        buffer_reserve(&call->out.text, image->size);
    for (size_t i = 0; i < image->pieces.count; i++) {
        if (!call->on_write || image->pieces.items[i].size >= STREAM_WRITE_SIZE)
            stream_write(&call->out, image->pieces.items[i]);
        else
            buffer_append_slice(&call->out.text, image->pieces.items[i]);
        stream_flush_if_full(&call->out);
    }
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
    call_init(call, options->on_diagnostic, options->on_write, options->context);
    call_keep_first_error(call, options->first_error);
    if (!options->name)
        options->name = "<input>";
    return is_known && !has_flag_after(options->flags, WS_NO_COMMENTS) ? WS_OK : call_refuse(call, UNKNOWN_OPTIONS);
}

void ws_buffer_free(ws_buffer *buffer)
{
    free(buffer->data);
    *buffer = (ws_buffer){0};
}
