#include "unit.h"

#include "base/parallel.h"

#include <stdatomic.h>

enum { JOB_COUNT = 40 };

// Sinks run on any thread, so this one keeps a sum and not the text.
struct tally {
    uint64_t text_hash, report_hash;
    size_t size, size_limit;
    size_t failing_job;
    atomic_size_t started;
};

static uint64_t mix(uint64_t hash, struct slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        hash = 31 * hash + (unsigned char)bytes.data[i];
    return hash;
}

static bool take_text(void *context, const char *data, size_t size)
{
    struct tally *tally = context;
    tally->text_hash = mix(tally->text_hash, (struct slice){data, size});
    tally->size += size;
    return tally->size < tally->size_limit;
}

static void take_report(void *context, const struct diagnostic *diagnostic)
{
    struct tally *tally = context;
    tally->report_hash = mix(tally->report_hash, slice_of(diagnostic->message));
}

// Some jobs write more than a stream holds, so they write before their turn.
static void write_some(void *context, size_t index, const struct job *job)
{
    struct tally *tally = context;
    tally->started++;
    if (index == tally->failing_job)
        memory_fail(job->memory);
    for (size_t i = 0; i < index % 5 * 3; i++) {
        buffer_fill(&job->out->text, (char)('A' + index + i), STREAM_WRITE_SIZE / 3);
        stream_flush_if_full(job->out);
    }
    diagnostics_report(job->diagnostics, SEVERITY_ERROR, NULL, "job %zu", index);
}

struct run {
    struct memory *memory;
    unsigned threads;
    struct tally tally;
    size_t error_count;
};

static void run_all(void *context)
{
    struct run *run = context;
    struct stream out = {.text.memory = run->memory, .sink = {take_text, &run->tally}};
    struct diagnostics diagnostics = {.deliver = take_report, .context = &run->tally};
    buffer_append_text(&out.text, "before");
    run_jobs(&(struct job){run->memory, &out, &diagnostics, run->threads}, JOB_COUNT, write_some, &run->tally);
    stream_flush(&out);
    run->error_count = diagnostics.error_count;
}

static void results_come_in_order_for_any_thread_count(struct memory *memory)
{
    struct run serial = {memory, 1, {.size_limit = SIZE_MAX, .failing_job = SIZE_MAX}, 0};
    run_all(&serial);
    assert_int_equal(serial.tally.size, strlen("before") + JOB_COUNT / 5 * 30 * (STREAM_WRITE_SIZE / 3));
    for (unsigned threads = 2; threads < 1000; threads *= 4) {
        struct run run = {memory, threads, {.size_limit = SIZE_MAX, .failing_job = SIZE_MAX}, 0};
        run_all(&run);
        assert_int_equal(run.tally.text_hash, serial.tally.text_hash);
        assert_int_equal(run.tally.report_hash, serial.tally.report_hash);
        assert_int_equal(run.error_count, JOB_COUNT);
    }
}

static void a_refused_write_stops_the_jobs(struct memory *memory)
{
    for (unsigned threads = 1; threads <= 2; threads++) {
        struct run run = {memory, threads, {.size_limit = 100, .failing_job = SIZE_MAX}, 0};
        run_all(&run);
        assert_in_range(run.tally.started, 1, JOB_COUNT / 2);
    }
}

static void a_failed_allocation_unwinds_the_parent(struct memory *memory)
{
    for (unsigned threads = 1; threads <= 3; threads++) {
        struct run run = {memory, threads, {.size_limit = SIZE_MAX, .failing_job = 17}, 0};
        assert_false(memory_guard(memory, run_all, &run));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(results_come_in_order_for_any_thread_count),
        MEMORY_TEST(a_refused_write_stops_the_jobs),
        MEMORY_TEST(a_failed_allocation_unwinds_the_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
