// `wavesmith help`: the help texts, or all of them as a man page.
#include "commands/help.h"
#include "io/output.h"

#include <wavesmith.h>

enum { MAN, OUTPUT };

static const struct option options[] = {
    [MAN] = {"--man", NULL, "Print the man page"},
    [OUTPUT] = {"-o", "FILE", "Write to FILE"},
};

// Appends plain text, and a line end if it lacks one.
static void append_roff(struct buffer *page, const char *text)
{
    bool at_line_start = true;
    for (const char *p = text; *p; at_line_start = *p++ == '\n') {
        if (at_line_start && (*p == '.' || *p == '\''))
            buffer_append_text(page, "\\&");
        if (*p == '-' || *p == '\\')
            buffer_append_char(page, '\\');
        buffer_append_char(page, *p);
    }
    if (!at_line_start)
        buffer_append_char(page, '\n');
}

static void append_command(struct buffer *page, const struct command *command)
{
    buffer_printf(page, ".SS wavesmith %s [options] ", command->name);
    append_roff(page, command->operands);
    append_roff(page, command->summary);
    if (command->description) {
        buffer_append_text(page, ".PP\n");
        append_roff(page, command->description);
    }
    for (size_t i = 0; i < command->options.count; i++) {
        const struct option *option = &command->options.options[i];
        if (!option->help)
            continue;
        struct buffer spelling = {.memory = page->memory};
        spell_option(option, &spelling);
        buffer_append_text(page, ".TP\n.B ");
        append_roff(page, buffer_text(&spelling));
        append_roff(page, option->help);
    }
}

static void write_man_page(struct buffer *page)
{
    buffer_printf(page, ".TH WAVESMITH 1 \"\" \"Wavesmith %s\"\n", ws_version());
    buffer_append_text(page, ".SH NAME\nwavesmith \\- an assembler and disassembler for AMD GPUs\n"
                             ".SH SYNOPSIS\n.B wavesmith\n.I COMMAND\n[options] ...\n"
                             ".SH DESCRIPTION\n");
    append_roff(page, "An option's name works with one dash or two, and its value follows = or is the next argument.\n"
                      "@FILE stands for the arguments in FILE, and - for standard input or output.\n"
                      "Every command takes --help and --version.\n"
                      "The links wavesmith-cc, wavesmith-mc and wavesmith-objdump start those commands.\n"
                      "A failed run leaves the old output file as it was.\n");
    buffer_append_text(page, ".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++)
        append_command(page, *command);
    buffer_append_text(page, ".SH EXIT STATUS\n0 done, 1 bad input, 2 bad usage.\n"
                             ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nIf set, there is no colour on a terminal.\n"
                             ".SH SEE ALSO\nThe manual in share/doc/wavesmith, under the installation's prefix.\n");
}

static enum exit_status run_help(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct buffer text = {.memory = invocation->memory};
    if (option_given(arguments, MAN)) {
        write_man_page(&text);
    } else if (arguments->operands.count == 0) {
        describe_program(&text);
    } else {
        const struct command *command = find_command(arguments->operands.items[0], invocation->diagnostics);
        if (!command)
            return EXIT_BAD_USAGE;
        describe_command(command, &text);
    }
    const char *path = option_value(arguments, OUTPUT);
    return write_output(path ? path : "-", buffer_slice(&text), invocation->diagnostics) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command help_command = {
    .name = "help",
    .summary = "List the commands, or the options of one",
    .operands = "[COMMAND]",
    .options = OPTION_TABLE(options),
    .run = run_help,
};
