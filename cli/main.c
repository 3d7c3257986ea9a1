// Picks the subcommand, parses its arguments and runs it.
#include "commands/help.h"
#include "io/fd_io.h"
#include "io/output.h"
#include "io/report.h"
#include "io/temporary.h"
#include "io/truncation.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>
#include <wavesmith.h>

struct process {
    struct memory memory;
    struct reporter reporter;
    char **words; // The whole command line.
    size_t word_count;
    enum exit_status status;
};

// A link named wavesmith-mc starts `mc`. Any other name, such as wavesmith-0.1, is the program itself.
static const struct command *command_of_link(const char *path)
{
    const char *suffix = strrchr(path, '-');
    if (suffix && slice_ends_with(slice_between(path, suffix), "wavesmith"))
        return find_command(suffix + 1, &(struct diagnostics){0});
    return NULL;
}

static enum exit_status answer_request(const struct command *command, const struct invocation *invocation,
                                       bool is_named)
{
    struct buffer text = {.memory = invocation->memory};
    if (invocation->arguments->request == REQUEST_VERSION) {
        buffer_printf(&text, "Wavesmith %s\n", ws_version());
        if (command->describe_version)
            command->describe_version(invocation, &text);
    } else if (is_named) {
        describe_command(command, &text);
    } else {
        describe_program(&text);
    }
    return write_output("-", buffer_slice(&text), invocation->diagnostics) ? EXIT_DONE : EXIT_BAD_INPUT;
}

static enum exit_status dispatch(struct process *process)
{
    struct diagnostics *diagnostics = &process->reporter.diagnostics;
    size_t first = 1;
    const struct command *command = command_of_link(process->words[0]);
    if (!command && process->word_count == 1) {
        describe_program(&process->reporter.text);
        return EXIT_BAD_USAGE;
    }
    const bool is_named = command || process->words[1][0] != '-';
    if (!command)
        command = is_named ? find_command(process->words[first++], diagnostics) : &help_command;
    if (!command)
        return EXIT_BAD_USAGE;

    struct arguments arguments;
    if (!parse_arguments(&process->memory, diagnostics, command->options, process->word_count - first,
                         process->words + first, &arguments)) {
        diagnostics_report(diagnostics, SEVERITY_NOTE, NULL, "see 'wavesmith %s%s--help'",
                           is_named ? command->name : "", is_named ? " " : "");
        return EXIT_BAD_USAGE;
    }
    const struct invocation invocation = {&process->memory, diagnostics, &arguments};
    return arguments.request == REQUEST_RUN ? command->run(&invocation)
                                            : answer_request(command, &invocation, is_named);
}

static void run(void *context)
{
    struct process *process = context;
    process->status = dispatch(process);
    if (process->status == EXIT_DONE && process->reporter.diagnostics.error_count)
        process->status = EXIT_BAD_INPUT;
}

// glibc would give the heap back after each of many jobs, and the next would fault it in again while other threads
// wait.
static void keep_heap(void)
{
#ifdef M_TRIM_THRESHOLD
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

int main(int argc, char **argv)
{
    // Static, so that its memory stays reachable: the end of the process frees it faster than we could.
    static struct process process;
    process = (struct process){.words = argv, .word_count = (size_t)argc, .status = EXIT_BAD_INPUT};
    (void)signal(SIGXFSZ, SIG_IGN); // Past a limit on file size, a write then fails and is reported.
    keep_heap();
    catch_truncated_inputs();
    reporter_init(&process.reporter, &process.memory);
    const bool finished = memory_guard(&process.memory, run, &process) && !process.reporter.out_of_memory;
    reporter_flush(&process.reporter);
    if (!finished)
        (void)write_all(STDERR_FILENO, SLICE("wavesmith: error: out of memory\n"));
    remove_all_temporaries();
    return (int)(finished ? process.status : EXIT_BAD_INPUT);
}
