// Jobs start in order, each in a slot of a ring. The oldest unfinished job writes straight to the parent's stream; the
// others hold their text until their turn, and wait if they hold too much.
#include "base/parallel.h"

#include "base/scratch.h"

#include <pthread.h>

enum { MOST_THREADS = 256, SLOTS_PER_THREAD = 4, MOST_HELD_BY_ALL_THREADS = 96 * 1024 * 1024 };

struct call {
    job_function *work;
    void *context;
    size_t index;
    struct job job;
};

struct slot {
    struct pool *pool;
    size_t index;
    bool finished, out_of_memory;
    struct memory memory; // Of what outlives the job: the three members below.
    struct stream out;
    struct buffer held;
    VECTOR(struct diagnostic) reports;
};

struct pool {
    const struct job *parent;
    job_function *work;
    void *context;
    size_t count;
    struct slot *slots;
    size_t slot_count;

    pthread_mutex_t lock; // Guards what follows, and each slot's `finished`.
    pthread_cond_t changed;
    size_t next; // The next job to start.
    size_t turn; // The job that may write.
    size_t held_size;
    bool stopped, out_of_memory;
};

static void make_call(void *context)
{
    const struct call *call = context;
    call->job.worker->memory.on_failure = call->job.memory->on_failure;
    call->work(call->context, call->index, &call->job);
}

// `lasting` is the memory of the job's stream and reports.
static bool run_in_own_memory(struct memory *lasting, struct worker *worker, struct call call)
{
    struct memory memory = {0};
    call.job.memory = &memory;
    call.job.worker = worker;
    return try_with_scratch(lasting, &memory, make_call, &call);
}

static void run_serially(const struct job *parent, size_t count, job_function *work, void *context)
{
    struct memory *const lasting = parent->out ? parent->out->text.memory : parent->memory;
    struct worker worker = {0};
    bool completed = true;
    for (size_t index = 0; completed && index < count && !(parent->out && parent->out->failed); index++)
        completed = run_in_own_memory(lasting, &worker, (struct call){work, context, index, *parent});
    memory_release(&worker.memory);
    if (!completed)
        memory_fail(parent->memory);
}

static const char *copy_text(struct memory *memory, const char *text)
{
    return text ? slice_copy(memory, slice_of(text)) : NULL;
}

// A sink and a receiver of reports must return, so the slot holds things under a guard of its own.
struct holding {
    struct slot *slot;
    const struct diagnostic *report;
    struct slice text;
};

static void copy_report(void *context)
{
    struct slot *slot = ((const struct holding *)context)->slot;
    const struct diagnostic *diagnostic = ((const struct holding *)context)->report;
    struct diagnostic copy = *diagnostic;
    copy.name = copy_text(&slot->memory, diagnostic->name);
    copy.message = copy_text(&slot->memory, diagnostic->message);
    copy.file = copy_text(&slot->memory, diagnostic->file);
    if (copy.source_line.data)
        copy.source_line.data = slice_copy(&slot->memory, diagnostic->source_line);
    *VECTOR_PUSH(&slot->memory, slot->reports) = copy;
}

static void hold_report(void *context, const struct diagnostic *diagnostic)
{
    struct slot *slot = context;
    slot->out_of_memory |= !memory_guard(&slot->memory, copy_report, &(struct holding){slot, .report = diagnostic});
}

static void copy_to_held(void *context)
{
    const struct holding *holding = context;
    buffer_append_slice(&holding->slot->held, holding->text);
}

// Only the job whose turn it is may call this.
static bool write_held_and(struct slot *slot, struct slice more)
{
    struct pool *pool = slot->pool;
    stream_write(pool->parent->out, buffer_slice(&slot->held));
    if (slot->held.size) {
        pthread_mutex_lock(&pool->lock);
        pool->held_size -= slot->held.size;
        pthread_mutex_unlock(&pool->lock);
        buffer_free(&slot->held);
    }
    return stream_write(pool->parent->out, more);
}

static bool write_or_hold(void *context, const char *data, size_t size)
{
    struct slot *slot = context;
    struct pool *pool = slot->pool;
    pthread_mutex_lock(&pool->lock);
    while (pool->turn != slot->index && !pool->stopped && pool->held_size > MOST_HELD_BY_ALL_THREADS)
        pthread_cond_wait(&pool->changed, &pool->lock);
    const bool stopped = pool->stopped;
    const bool has_turn = pool->turn == slot->index;
    if (!has_turn)
        pool->held_size += size;
    pthread_mutex_unlock(&pool->lock);
    if (stopped)
        return false;
    if (has_turn)
        return write_held_and(slot, (struct slice){data, size});
    slot->out_of_memory |= !memory_guard(&slot->memory, copy_to_held, &(struct holding){slot, .text = {data, size}});
    return !slot->out_of_memory;
}

static bool pass_on_results(struct slot *slot)
{
    const struct job *parent = slot->pool->parent;
    const bool written = !parent->out || write_held_and(slot, buffer_slice(&slot->out.text));
    for (size_t i = 0; i < slot->reports.count; i++)
        diagnostics_send(parent->diagnostics, &slot->reports.items[i]);
    slot->out.text.size = 0;
    slot->reports.count = 0;
    return written;
}

// Called with the lock held. Whoever finishes the oldest job also passes on the finished ones behind it.
static void finish(struct pool *pool, struct slot *slot)
{
    slot->finished = true;
    if (pool->turn != slot->index)
        return;
    while (!pool->stopped && slot->finished) {
        slot->finished = false;
        pthread_mutex_unlock(&pool->lock);
        const bool written = pass_on_results(slot);
        pthread_mutex_lock(&pool->lock);
        pool->stopped |= !written;
        slot = &pool->slots[++pool->turn % pool->slot_count];
        pthread_cond_broadcast(&pool->changed);
    }
}

static void *take_jobs(void *context)
{
    struct pool *pool = context;
    struct worker worker = {0};
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopped && pool->next < pool->count) {
        if (pool->next - pool->turn == pool->slot_count) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        struct slot *slot = &pool->slots[pool->next % pool->slot_count];
        slot->index = pool->next++;
        pthread_mutex_unlock(&pool->lock);
        struct diagnostics diagnostics = {.deliver = hold_report, .context = slot};
        const struct job job = {.out = &slot->out, .diagnostics = &diagnostics, .threads = 1};
        const bool completed =
            run_in_own_memory(&slot->memory, &worker, (struct call){pool->work, pool->context, slot->index, job});
        pthread_mutex_lock(&pool->lock);
        if (completed && !slot->out_of_memory)
            finish(pool, slot);
        else
            pool->stopped = pool->out_of_memory = true;
    }
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    memory_release(&worker.memory);
    return NULL;
}

void run_jobs(const struct job *parent, size_t count, job_function *work, void *context)
{
    size_t thread_count = parent->threads < count ? parent->threads : count;
    if (thread_count <= 1) {
        run_serially(parent, count, work, context);
        return;
    }
    if (thread_count > MOST_THREADS)
        thread_count = MOST_THREADS;

    struct pool pool = {.parent = parent,
                        .work = work,
                        .context = context,
                        .count = count,
                        .slot_count = SLOTS_PER_THREAD * thread_count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    pool.slots = memory_resize(parent->memory, NULL, pool.slot_count, sizeof *pool.slots);
    for (struct slot *slot = pool.slots; slot < pool.slots + pool.slot_count; slot++)
        *slot = (struct slot){.pool = &pool,
                              .out = {.text.memory = &slot->memory, .sink = {write_or_hold, slot}},
                              .held.memory = &slot->memory};

    // If the system refuses a thread, the others do its share.
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < thread_count && pthread_create(&helpers[started], NULL, take_jobs, &pool) == 0)
        started++;
    take_jobs(&pool);
    while (started)
        pthread_join(helpers[--started], NULL);

    for (size_t i = 0; i < pool.slot_count; i++)
        memory_release(&pool.slots[i].memory);
    memory_free(parent->memory, pool.slots);
    pthread_cond_destroy(&pool.changed);
    pthread_mutex_destroy(&pool.lock);
    if (pool.out_of_memory)
        memory_fail(parent->memory);
}
