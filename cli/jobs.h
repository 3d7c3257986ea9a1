// Parallel jobs whose text and diagnostics come out in order, so that the result is the same for any -j.
#ifndef WAVESMITH_CLI_JOBS_H
#define WAVESMITH_CLI_JOBS_H

#include "command.h"
#include "output.h"

#define JOBS_OPTION {"-j --jobs", "N", "Use N threads (default: one for each core)", OPTION_JOINED}

// Reads a JOBS_OPTION. Reports a bad value and returns false.
bool thread_count_from_option(const struct invocation *invocation, size_t option, size_t *thread_count);

struct job {
    size_t index;
    struct memory *memory; // Guarded, and released when the job ends.
    struct diagnostics *diagnostics;
    struct buffer *text; // What the job adds to the output.
};

struct job_list {
    size_t count;
    size_t thread_count;
    void (*work)(void *context, struct job *job);
    void *context;
    struct output *output; // Takes the jobs' text; NULL if they have none.
};

// Returns when all jobs have run, or once the output has failed. `diagnostics` is an invocation's, and counts the jobs'
// errors. True if no job reported one.
bool run_jobs(const struct job_list *list, struct diagnostics *diagnostics);

// A job with much text calls this now and then. It writes the text so far if all earlier jobs are done.
void job_flush(struct job *job);

#endif
