#include "io/sources.h"

#include "options/source_options.h"

#include <errno.h>

// Returns 0, or an errno value. A file that is included again is not read again.
static int try_directory(struct sources *sources, struct slice directory, const char *path, ws_file *out)
{
    struct memory *memory = sources->callbacks.job->memory;
    struct buffer full = {.memory = memory};
    buffer_printf(&full, "%.*s%s%s", SLICE_ARGS(directory),
                  directory.size && !slice_ends_with(directory, "/") ? "/" : "", path);
    struct input *input = name_map_get(&sources->included_by_path, buffer_slice(&full));
    struct input opened;
    const int error = input ? 0 : input_open(&opened, buffer_text(&full));
    if (!input && !error) {
        input = *VECTOR_PUSH(memory, sources->included) = MEMORY_NEW(memory, struct input);
        *input = opened;
        input->name = slice_copy(memory, buffer_slice(&full));
        *name_map_slot(memory, &sources->included_by_path, slice_of(input->name)) = input;
    }
    if (input)
        *out = (ws_file){input->name, input->bytes.data, input->bytes.size};
    buffer_free(&full);
    return error;
}

void note_included_file(struct sources *sources, const char *path)
{
    // A pipe has been drained, and is nothing to depend on.
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
        try_directory(sources, SLICE(""), path, &(ws_file){0});
}

static bool is_absent(int error)
{
    return error == ENOENT || error == ENOTDIR || error == EISDIR;
}

// Returns NULL, or why the file cannot be read.
static const char *find_file(struct sources *sources, const char *path, const char *from, ws_file *out)
{
    const struct arguments *arguments = sources->arguments;
    const int first_error = try_directory(sources, SLICE(""), path, out);
    if (!is_absent(first_error) || *path == '/')
        return first_error ? input_error_text(first_error) : NULL;
    int error = first_error;
    for (size_t i = 0; i < arguments->options.count && is_absent(error); i++)
        if (arguments->options.items[i].option == SOURCE_INCLUDE_DIRECTORY)
            error = try_directory(sources, slice_of(arguments->options.items[i].value), path, out);
    const char *slash = strrchr(from, '/');
    if (slash && is_absent(error))
        error = try_directory(sources, slice_between(from, slash + 1), path, out);
    if (is_absent(error))
        return first_error == EISDIR ? input_error_text(EISDIR)
                                     : "it is not in the working directory, a -I directory, or beside this file";
    return error ? input_error_text(error) : NULL;
}

struct inclusion {
    struct sources *sources;
    const char *path, *from;
    ws_file *file;
    const char *problem;
};

static void search(void *context)
{
    struct inclusion *inclusion = context;
    inclusion->problem = find_file(inclusion->sources, inclusion->path, inclusion->from, inclusion->file);
}

static bool include(void *context, const char *path, const char *from, ws_file *file)
{
    struct sources *sources = context;
    struct inclusion inclusion = {sources, path, from, file, ws_status_text(WS_NO_MEMORY)};
    guard_callback(&sources->callbacks, sources->callbacks.job->memory, search, &inclusion);
    if (inclusion.problem)
        *file = (ws_file){path, inclusion.problem, strlen(inclusion.problem)};
    return !inclusion.problem;
}

static void forget(void *context, size_t index, size_t start, size_t end)
{
    const struct input *input = &((const struct sources *)context)->inputs[index];
    input_forget(input, (struct slice){input->bytes.data + start, end - start});
}

ws_assemble_options options_for_sources(struct sources *sources, ws_assemble_options options)
{
    options.size = sizeof options;
    options.flags |= WS_IN_PLACE;
    options.context = sources;
    options.on_diagnostic = forward_diagnostic;
    options.on_write = forward_text;
    options.on_progress = forget;
    options.on_include = option_given(sources->arguments, SOURCE_NO_INCLUDES) ? NULL : include;
    return options;
}

bool sources_were_steady(const struct sources *sources)
{
    struct diagnostics *diagnostics = sources->callbacks.job->diagnostics;
    bool all_steady = true;
    for (size_t i = 0; i < sources->input_count; i++)
        all_steady &= input_was_steady(&sources->inputs[i], diagnostics);
    for (size_t i = 0; i < sources->included.count; i++)
        all_steady &= input_was_steady(sources->included.items[i], diagnostics);
    return all_steady;
}

void close_included_files(struct sources *sources)
{
    for (size_t i = 0; i < sources->included.count; i++)
        input_close(sources->included.items[i]);
}
