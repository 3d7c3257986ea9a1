// Binaries to source, and containers to their members.
#include "api/call.h"
#include "dis/source.h"

#include <stdlib.h>

struct reading {
    struct call call;
    ws_read_options options;
    struct slice bytes;
    ws_buffer source; // It outlives the call, so it is not in the call's memory.
    size_t source_capacity;
    ws_member_callback *on_member;
};

static bool append_source(void *context, const char *data, size_t size)
{
    struct reading *reading = context;
    ws_buffer *source = &reading->source;
    if (size >= reading->source_capacity - source->size) {
        const size_t capacity = 2 * source->size + size + 1;
        char *grown = realloc(source->data, capacity);
        if (!grown)
            return false;
        source->data = grown;
        reading->source_capacity = capacity;
    }
    *(char *)mempcpy(source->data + source->size, data, size) = '\0';
    source->size += size;
    return true;
}

static void write_source(void *context)
{
    struct reading *reading = context;
    struct call *call = &reading->call;
    const ws_read_options *given = &reading->options;
    const struct source_options options = {.target = given->target ? &given->target->target : NULL,
                                           .llvm_syntax = given->flags & WS_LLVM_SYNTAX};
    struct stream out = {.text.memory = &call->memory, .sink = {append_source, reading}};
    const struct job job = {.memory = &call->memory, .out = &out, .diagnostics = &call->diagnostics};
    struct elf_file elf;
    if (given->flags & WS_RAW_CODE)
        disassemble_bytes(&job, reading->bytes, &options);
    else if (elf_open(&elf, &call->memory, &call->diagnostics, given->name, reading->bytes))
        disassemble_object(&job, &elf, &options);
    // Even an empty source has its NUL.
    if (!stream_flush(&out) || !append_source(reading, "", 0))
        memory_fail(&call->memory);
}

ws_status ws_disassemble(const void *bytes, size_t size, const ws_read_options *options, ws_buffer *source)
{
    struct reading reading = {.bytes = {bytes, size}};
    ws_status status = start_reading(&reading.call, options, &reading.options);
    if (status == WS_OK && (reading.options.flags & WS_RAW_CODE) && !reading.options.target)
        status = call_refuse(&reading.call, "bare code names no processor, so it needs a target");
    if (status == WS_OK)
        status = call_run(&reading.call, write_source);
    memory_release(&reading.call.memory);
    if (status != WS_OK)
        ws_buffer_free(&reading.source);
    *source = reading.source;
    return status;
}

static bool hand_over_members(void *context, const struct container_member *members, size_t count)
{
    struct reading *reading = context;
    for (const struct container_member *member = members; member < members + count; member++) {
        const ws_file file = {slice_copy(&reading->call.memory, member->id), member->bytes.data, member->bytes.size};
        if (!reading->on_member(reading->call.context, &file))
            return false;
    }
    return true;
}

static void visit_members(void *context)
{
    struct reading *reading = context;
    const uint64_t limit = reading->options.max_decompressed_size;
    const struct container container = {.name = reading->options.name,
                                        .bytes = reading->bytes,
                                        .decompressed_limit = limit ? limit : DEFAULT_DECOMPRESSED_LIMIT};
    container_visit(&container, &reading->call.memory, &reading->call.diagnostics, hand_over_members, reading);
}

ws_status ws_extract(const void *bytes, size_t size, const ws_read_options *options, ws_member_callback *on_member)
{
    struct reading reading = {.bytes = {bytes, size}, .on_member = on_member};
    ws_status status = start_reading(&reading.call, options, &reading.options);
    if (status == WS_OK)
        status = call_run(&reading.call, visit_members);
    memory_release(&reading.call.memory);
    return status;
}
