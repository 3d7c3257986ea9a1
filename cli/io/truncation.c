#include "io/truncation.h"

#include "commands/command.h"
#include "io/input_record.h"
#include "io/report.h"
#include "io/temporary.h"

#include <signal.h>
#include <unistd.h>

// The fault comes from a plain read of an input, and never from inside the allocator, so the handler may allocate.
static void report_and_exit(int number, siginfo_t *fault, void *unused)
{
    (void)unused;
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_reported))
        pause(); // Another thread is ending the process.
    remove_all_temporaries();
    const char *name = fault->si_code > 0 ? file_mapped_at(fault->si_addr) : NULL;
    if (!name) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
        return;
    }
    struct reporter reporter;
    reporter_init(&reporter, &(struct memory){0});
    diagnostics_report(&reporter.diagnostics, SEVERITY_ERROR, name,
                       "cannot read: another process cut the file short while it was read, or its disk failed");
    reporter_flush(&reporter);
    _exit(EXIT_BAD_INPUT);
}

void catch_truncated_inputs(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = report_and_exit, .sa_flags = SA_SIGINFO}, NULL);
}
