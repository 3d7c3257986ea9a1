#include "source_options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static bool parse_integer(const char *text, int64_t *out)
{
    const bool is_negative = *text == '-';
    text += is_negative;
    const bool is_binary = text[0] == '0' && (text[1] | 0x20) == 'b';
    text += is_binary ? 2 : 0;
    char *end;
    errno = 0;
    const uint64_t magnitude = strtoull(text, &end, is_binary ? 2 : 0);
    *out = (int64_t)(is_negative ? -magnitude : magnitude);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

bool add_definition(const struct invocation *invocation, const char *text, struct assemble_options *options)
{
    const char *equals = strchr(text, '=');
    struct definition definition;
    if (!equals || equals == text || !parse_integer(equals + 1, &definition.value)) {
        diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL,
                           "a definition has the form NAME=INTEGER, such as tile=64, not '%s'", text);
        return false;
    }
    definition.name = slice_between(text, equals);
    struct definition *all =
        memory_resize(invocation->memory, (void *)options->definitions, options->definition_count + 1, sizeof *all);
    all[options->definition_count++] = definition;
    options->definitions = all;
    return true;
}

static bool add_warning_choice(const struct invocation *invocation, const char *text, struct assemble_options *options)
{
    if (strcmp(text, "all") == 0) {
        options->named_warnings = true;
        return true;
    }
    if (!slice_starts_with(slice_of(text), "no-")) {
        diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "-W takes 'all' or 'no-NAME', not '%s'",
                           text);
        return false;
    }
    const char **all = (const char **)memory_resize(invocation->memory, (void *)options->silenced_warnings,
                                                    options->silenced_warning_count + 1, sizeof *all);
    all[options->silenced_warning_count++] = text + strlen("no-");
    options->silenced_warnings = all;
    return true;
}

static bool read_limits(const struct invocation *invocation, struct assemble_limits *limits)
{
    uint64_t *const members[] = {
        &limits->expression_depth, &limits->macro_depth, &limits->include_depth, &limits->expansion_size,
        &limits->section_size,     &limits->alignment,   &limits->errors};
    bool all_read = true;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        all_read &= option_number(invocation->arguments, SOURCE_MAX_EXPRESSION_DEPTH + i, 1,
                                  i ? INT64_MAX : DEEPEST_EXPRESSION, invocation->diagnostics, members[i]);
    return all_read;
}

bool read_source_options(const struct invocation *invocation, struct assemble_options *options)
{
    const struct arguments *arguments = invocation->arguments;
    bool all_read = read_limits(invocation, &options->limits);
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *given = &arguments->options.items[i];
        if (given->option == SOURCE_DEFINITION)
            all_read &= add_definition(invocation, given->value, options);
        else if (given->option == SOURCE_WARNING)
            all_read &= add_warning_choice(invocation, given->value, options);
    }
    options->allow_truncation = option_given(arguments, SOURCE_ALLOW_TRUNCATION);
    options->debug_lines = option_given(arguments, SOURCE_DEBUG);
    char directory[PATH_MAX];
    if (getcwd(directory, sizeof directory))
        options->debug_directory = slice_copy(invocation->memory, slice_of(directory));
    return all_read;
}

static void forget(const void *input, struct slice bytes)
{
    input_forget(input, bytes);
}

struct source_file source_file_of(const struct input *input)
{
    return (struct source_file){
        .name = input->name, .text = input->bytes, .padded = true, .passed = forget, .passed_context = input};
}

// Returns 0, or an errno value. A file that is included again is not read again.
static int try_directory(struct file_finder *finder, struct slice directory, const char *path, struct source_file *out)
{
    struct buffer full = {.memory = finder->memory};
    buffer_printf(&full, "%.*s%s%s", SLICE_ARGS(directory),
                  directory.size && !slice_ends_with(directory, "/") ? "/" : "", path);
    struct input *input = name_map_get(&finder->by_path, buffer_slice(&full));
    struct input opened;
    const int error = input ? 0 : input_open(&opened, buffer_text(&full));
    if (!input && !error) {
        input = *VECTOR_PUSH(finder->memory, finder->files) = MEMORY_NEW(finder->memory, struct input);
        *input = opened;
        input->name = slice_copy(finder->memory, buffer_slice(&full));
        *name_map_slot(finder->memory, &finder->by_path, slice_of(input->name)) = input;
    }
    if (input)
        *out = source_file_of(input);
    buffer_free(&full);
    return error;
}

static bool is_absent(int error)
{
    return error == ENOENT || error == ENOTDIR || error == EISDIR;
}

static const char *find_file(void *context, const char *path, const char *from, struct source_file *out)
{
    struct file_finder *finder = context;
    const struct arguments *arguments = finder->arguments;
    const int first_error = try_directory(finder, SLICE(""), path, out);
    if (!is_absent(first_error) || *path == '/')
        return first_error ? strerror(first_error) : NULL;
    int error = first_error;
    for (size_t i = 0; i < arguments->options.count && is_absent(error); i++)
        if (arguments->options.items[i].option == SOURCE_INCLUDE_DIRECTORY)
            error = try_directory(finder, slice_of(arguments->options.items[i].value), path, out);
    const char *slash = strrchr(from, '/');
    if (slash && is_absent(error))
        error = try_directory(finder, slice_between(from, slash + 1), path, out);
    if (is_absent(error))
        return first_error == EISDIR ? strerror(EISDIR)
                                     : "it is not in the working directory, a -I directory, or beside this file";
    return error ? strerror(error) : NULL;
}

struct include_reader include_reader_of(struct file_finder *finder)
{
    return (struct include_reader){option_given(finder->arguments, SOURCE_NO_INCLUDES) ? NULL : find_file, finder};
}
