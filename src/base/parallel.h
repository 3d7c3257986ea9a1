// Runs numbered jobs on several threads, and passes on their text and reports as if they had run one after another.
#ifndef WAVESMITH_BASE_PARALLEL_H
#define WAVESMITH_BASE_PARALLEL_H

#include "base/diagnostic.h"
#include "base/sink.h"

// What one thread keeps from each job of a run_jobs() to its next, such as a cache. It starts as zeros.
struct worker {
    struct memory memory;
    void *kept;
};

// Where a piece of work keeps, writes and reports things, and how many threads it may use.
struct job {
    struct memory *memory;
    struct stream *out; // May be NULL for work that writes nothing.
    struct diagnostics *diagnostics;
    unsigned threads;      // 0 counts as 1.
    struct worker *worker; // Set by run_jobs().
};

typedef void job_function(void *context, size_t index, const struct job *job);

// Calls work(context, index, job) for each index below `count`. Each call has a memory of its own, released when it
// returns, and must not allocate from the parent's. A single job inherits the parent's threads; of several, each has
// one. No new job starts once the parent's stream has failed. A failed allocation unwinds the parent's memory.
void run_jobs(const struct job *parent, size_t count, job_function *work, void *context);

#endif
