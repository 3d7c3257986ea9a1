// Putting patched code back into its container, and comparing two containers.
#include "api/call.h"
#include "driver/replace/replace.h"
#include "info/diff/diff.h"

static struct container container_of(const ws_file *file, const char *default_name, uint64_t limit)
{
    return (struct container){file->name ? file->name : default_name,
                              {file->size ? file->data : "", file->size},
                              limit ? limit : DEFAULT_DECOMPRESSED_LIMIT};
}

struct replacing {
    struct call call;
    ws_replace_options options;
    const ws_file *container, *patched;
};

static void replace(void *context)
{
    struct replacing *replacing = context;
    struct call *call = &replacing->call;
    const ws_replace_options *given = &replacing->options;
    const struct container container = container_of(replacing->container, "<input>", given->max_decompressed_size);
    const struct container patched = container_of(replacing->patched, "<patched>", 0);
    const struct replace_options options = {inner_target(given->target), given->bundle, given->flags & WS_REPLACE_ALL,
                                            given->flags & WS_REPLACE_FORCED};
    struct image image = {.memory = &call->memory};
    if (replace_code(&container, patched.name, patched.bytes, &options, &call->diagnostics, &image))
        call_write_image(call, &image);
}

ws_status ws_replace(const ws_file *container, const ws_file *patched, const ws_replace_options *options,
                     ws_buffer *output)
{
    struct replacing replacing = {.container = container, .patched = patched};
    const ws_replace_options *ours = &replacing.options;
    const bool is_known =
        copy_options(options, &replacing.options, sizeof *ours) && !has_flag_after(ours->flags, WS_REPLACE_FORCED);
    call_init(&replacing.call, ours->on_diagnostic, ours->on_write, ours->context);
    call_keep_first_error(&replacing.call, ours->first_error);
    return call_complete(&replacing.call, is_known ? WS_OK : call_refuse(&replacing.call, UNKNOWN_OPTIONS), replace,
                         output);
}

struct comparing {
    struct call call;
    ws_read_options options;
    const ws_file *a, *b;
};

static void compare(void *context)
{
    struct comparing *comparing = context;
    const ws_read_options *given = &comparing->options;
    const struct container containers[] = {container_of(comparing->a, "<a>", given->max_decompressed_size),
                                           container_of(comparing->b, "<b>", given->max_decompressed_size)};
    const struct job job = call_job(&comparing->call, given->thread_count);
    compare_containers(&job, containers, &(struct selection){inner_target(given->target), {given->kernel}, true},
                       given->flags & WS_DIFF_BRIEF);
}

ws_status ws_diff(const ws_file *a, const ws_file *b, const ws_read_options *options, ws_buffer *text)
{
    struct comparing comparing = {.a = a, .b = b};
    return call_complete(&comparing.call, start_reading(&comparing.call, options, &comparing.options), compare, text);
}
