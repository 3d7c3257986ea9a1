#include "options/source_options.h"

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

static bool add_definition(const struct invocation *invocation, const char *text, ws_assemble_options *options)
{
    const char *equals = strchr(text, '=');
    ws_named_value definition;
    if (!equals || equals == text || !parse_integer(equals + 1, &definition.value)) {
        diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL,
                           "a definition has the form NAME=INTEGER, such as tile=64, not '%s'", text);
        return false;
    }
    definition.name = slice_copy(invocation->memory, slice_between(text, equals));
    ws_named_value *all =
        memory_resize(invocation->memory, (void *)options->definitions, options->definition_count + 1, sizeof *all);
    all[options->definition_count++] = definition;
    options->definitions = all;
    return true;
}

static bool add_warning_choice(const struct invocation *invocation, const char *text, ws_assemble_options *options)
{
    if (strcmp(text, "all") == 0) {
        options->flags &= ~(uint64_t)WS_NO_NAMED_WARNINGS;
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

static bool read_limits(const struct invocation *invocation, ws_assemble_options *options)
{
    uint64_t *const members[] = {&options->max_expression_depth,
                                 &options->max_macro_depth,
                                 &options->max_include_depth,
                                 &options->max_expansion_size,
                                 &options->max_section_size,
                                 &options->max_alignment,
                                 &options->max_errors};
    bool all_read = true;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        all_read &= option_number(invocation->arguments, SOURCE_MAX_EXPRESSION_DEPTH + i, 1,
                                  i ? INT64_MAX : WS_DEEPEST_EXPRESSION, invocation->diagnostics, members[i]);
    return all_read;
}

bool read_source_options(const struct invocation *invocation, ws_assemble_options *options)
{
    const struct arguments *arguments = invocation->arguments;
    bool all_read = read_limits(invocation, options);
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *given = &arguments->options.items[i];
        if (given->option == SOURCE_DEFINITION)
            all_read &= add_definition(invocation, given->value, options);
        else if (given->option == SOURCE_WARNING)
            all_read &= add_warning_choice(invocation, given->value, options);
    }
    options->flags |= (option_given(arguments, SOURCE_ALLOW_TRUNCATION) ? WS_ALLOW_TRUNCATION : 0) |
                      (option_given(arguments, SOURCE_DEBUG) ? WS_DEBUG_LINES : 0);
    char directory[PATH_MAX];
    if (getcwd(directory, sizeof directory))
        options->debug_directory = slice_copy(invocation->memory, slice_of(directory));
    return all_read;
}

bool read_triple(const struct invocation *invocation, size_t option, ws_assemble_options *options)
{
    const char *triple = option_value(invocation->arguments, option);
    return !triple || (options->triple = ws_triple_name(triple)) ||
           REFUSE_USAGE(invocation, "the triple '%s' is not for amdgcn, the only architecture here", triple);
}

bool read_code_object_version(const struct invocation *invocation, size_t option, ws_assemble_options *options)
{
    uint64_t version = 0;
    const bool is_read = option_number(invocation->arguments, option, WS_OLDEST_CODE_OBJECT_VERSION,
                                       WS_NEWEST_CODE_OBJECT_VERSION, invocation->diagnostics, &version);
    options->code_object_version = (uint32_t)version;
    return is_read;
}

bool read_debug_options(const struct invocation *invocation, size_t version_option, size_t directory_option,
                        ws_assemble_options *options)
{
    uint64_t version = options->dwarf_version;
    const bool is_read = option_number(invocation->arguments, version_option, 2, 5, invocation->diagnostics, &version);
    options->dwarf_version = version;
    if (option_given(invocation->arguments, directory_option))
        options->debug_directory = option_value(invocation->arguments, directory_option);
    return is_read;
}
