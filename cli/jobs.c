// Threads take jobs in order and run each in a slot of a ring. Whoever finishes the oldest job writes out the finished
// ones, which frees their slots; the ring's size bounds the text that waits.
#include "jobs.h"

#include "report.h"

#include <pthread.h>
#include <sched.h>

enum { MOST_THREADS = 256, SLOTS_PER_THREAD = 4 };

struct slot {
    struct job job; // First, so that a job leads to its slot.
    struct pool *pool;
    struct memory job_memory;
    struct memory kept_memory; // For the two texts, whose pages the slot's next job uses again.
    struct buffer text;
    struct reporter reporter;
    bool is_done, ran_out_of_memory;
};

struct pool {
    const struct job_list *list;
    struct diagnostics *diagnostics;
    struct slot *slots;
    size_t slot_count;
    pthread_mutex_t lock; // Guards what follows, and each slot's is_done.
    pthread_cond_t slot_freed;
    size_t started, written;
    bool is_stopped, ran_out_of_memory;
};

bool thread_count_from_option(const struct invocation *invocation, size_t option, size_t *thread_count)
{
    cpu_set_t cores;
    uint64_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
    if (!option_number(invocation->arguments, option, 1, UINT32_MAX, invocation->diagnostics, &count))
        return false;
    *thread_count = count;
    return true;
}

// Only the thread that holds the oldest job comes here, so there is one writer at a time.
static void write_slot(struct slot *slot)
{
    reporter_flush(&slot->reporter);
    if (slot->pool->list->output)
        output_drain(slot->pool->list->output, &slot->text);
}

void job_flush(struct job *job)
{
    struct slot *slot = (struct slot *)job;
    pthread_mutex_lock(&slot->pool->lock);
    const bool is_oldest = slot->pool->written == job->index;
    pthread_mutex_unlock(&slot->pool->lock);
    if (is_oldest)
        write_slot(slot);
}

static void run_guarded(void *context)
{
    struct slot *slot = context;
    slot->kept_memory.on_failure = slot->job_memory.on_failure;
    slot->pool->list->work(slot->pool->list->context, &slot->job);
}

// Entered and left with the lock held.
static void write_finished_jobs(struct pool *pool, struct slot *oldest)
{
    for (; oldest->is_done; oldest = &pool->slots[pool->written % pool->slot_count]) {
        pthread_mutex_unlock(&pool->lock);
        write_slot(oldest);
        pthread_mutex_lock(&pool->lock);
        pool->ran_out_of_memory |= oldest->ran_out_of_memory;
        pool->is_stopped = pool->ran_out_of_memory || (pool->list->output && pool->list->output->error);
        pool->diagnostics->error_count += oldest->reporter.diagnostics.error_count;
        oldest->reporter.diagnostics.error_count = 0;
        oldest->is_done = false;
        pool->written++;
        pthread_cond_broadcast(&pool->slot_freed);
    }
}

static void *work_through_jobs(void *context)
{
    struct pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (pool->started < pool->list->count && !pool->is_stopped) {
        if (pool->started - pool->written == pool->slot_count) {
            pthread_cond_wait(&pool->slot_freed, &pool->lock);
            continue;
        }
        struct slot *slot = &pool->slots[pool->started % pool->slot_count];
        slot->job.index = pool->started++;
        slot->reporter.is_held = slot->job.index != pool->written;
        pthread_mutex_unlock(&pool->lock);
        slot->ran_out_of_memory = !memory_guard(&slot->job_memory, run_guarded, slot);
        memory_release(&slot->job_memory);
        pthread_mutex_lock(&pool->lock);
        slot->is_done = true;
        if (slot->job.index == pool->written)
            write_finished_jobs(pool, slot);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void init_slot(struct slot *slot, struct pool *pool)
{
    slot->pool = pool;
    slot->text.memory = &slot->kept_memory;
    reporter_init(&slot->reporter, &slot->kept_memory);
    slot->job = (struct job){0, &slot->job_memory, &slot->reporter.diagnostics, &slot->text};
}

bool run_jobs(const struct job_list *list, struct diagnostics *diagnostics)
{
    struct reporter *reporter = reporter_of(diagnostics);
    reporter_flush(reporter);
    const size_t errors_before = diagnostics->error_count;
    size_t thread_count = list->thread_count < list->count ? list->thread_count : list->count;
    if (thread_count > MOST_THREADS)
        thread_count = MOST_THREADS;

    struct pool pool = {.list = list,
                        .diagnostics = diagnostics,
                        .slot_count = thread_count > 1 ? thread_count * SLOTS_PER_THREAD : 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .slot_freed = PTHREAD_COND_INITIALIZER};
    pool.slots = memory_resize(reporter->text.memory, NULL, pool.slot_count, sizeof *pool.slots);
    memset(pool.slots, 0, pool.slot_count * sizeof *pool.slots);
    for (size_t i = 0; i < pool.slot_count; i++)
        init_slot(&pool.slots[i], &pool);

    // This thread works too, so the jobs get done even if no other can be started.
    pthread_t threads[MOST_THREADS];
    size_t others = 0;
    while (others + 1 < thread_count && pthread_create(&threads[others], NULL, work_through_jobs, &pool) == 0)
        others++;
    work_through_jobs(&pool);
    while (others > 0)
        pthread_join(threads[--others], NULL);

    for (size_t i = 0; i < pool.slot_count; i++)
        memory_release(&pool.slots[i].kept_memory);
    memory_free(reporter->text.memory, pool.slots);
    if (pool.ran_out_of_memory)
        memory_fail(reporter->text.memory);
    return diagnostics->error_count == errors_before;
}
