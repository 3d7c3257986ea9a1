#include "commands/help.h"

#include "base/suggest.h"

enum { HELP_COLUMN = 32 };

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands/commands.def"
#undef COMMAND
    NULL};

const struct command *find_command(const char *name, struct diagnostics *diagnostics)
{
    struct suggestion suggestion = {.typed = slice_of(name)};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestion_offer(&suggestion, slice_of((*command)->name));
    }
    if (suggestion.best.size)
        diagnostics_report(diagnostics, SEVERITY_ERROR, NULL, "unknown command '%s'; did you mean '%.*s'?", name,
                           SLICE_ARGS(suggestion.best));
    else
        diagnostics_report(diagnostics, SEVERITY_ERROR, NULL, "unknown command '%s'; 'wavesmith --help' lists them",
                           name);
    return NULL;
}

void describe_program(struct buffer *text)
{
    buffer_append_text(text, "Usage: wavesmith COMMAND [options] ...\n\n"
                             "An assembler and disassembler for AMD GPUs.\n\n"
                             "Commands:\n");
    for (const struct command *const *command = commands; *command; command++)
        buffer_printf(text, "  %-9s %s\n", (*command)->name, (*command)->summary);
    buffer_append_text(text, "\n'wavesmith COMMAND --help' lists a command's options.\n"
                             "Exit status: 0 done, 1 bad input, 2 bad usage.\n");
}

static void append_value_name(const struct option *option, struct slice last_name, struct buffer *text)
{
    const bool is_letter = last_name.size == 2;
    if (option->style == OPTION_OPTIONAL_VALUE)
        buffer_printf(text, "[=%s]", option->value);
    else if (option->style == OPTION_JOINED)
        buffer_printf(text, "%s%s", slice_ends_with(last_name, ",") || slice_ends_with(last_name, "-") ? "" : " ",
                      option->value);
    else
        buffer_printf(text, "%s%s", is_letter ? " " : "=", option->value);
}

void spell_option(const struct option *option, struct buffer *text)
{
    struct slice name = {0};
    for (const char *names = option->names; *names;) {
        buffer_append_text(text, name.size ? ", " : "");
        name = next_option_name(&names);
        buffer_append_slice(text, name);
    }
    if (option->value)
        append_value_name(option, name, text);
}

static void describe_option(const struct option *option, struct buffer *text)
{
    const size_t start = text->size;
    buffer_append_text(text, "  ");
    spell_option(option, text);
    size_t width = text->size - start;
    if (width + 2 > HELP_COLUMN) {
        buffer_append_char(text, '\n');
        width = 0;
    }
    buffer_fill(text, ' ', HELP_COLUMN - width);
    buffer_printf(text, "%s\n", option->help);
}

void describe_command(const struct command *command, struct buffer *text)
{
    buffer_printf(text, "Usage: wavesmith %s [options] %s\n\n%s.\n", command->name, command->operands,
                  command->summary);
    if (command->description)
        buffer_printf(text, "\n%s", command->description);
    buffer_append_text(text, "\nOptions:\n");
    for (size_t i = 0; i < command->options.count; i++)
        if (command->options.options[i].help)
            describe_option(&command->options.options[i], text);
    describe_option(&(struct option){.names = "--help", .help = "Print this text"}, text);
    describe_option(&(struct option){.names = "--version", .help = "Print the version"}, text);
}
