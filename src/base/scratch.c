#include "base/scratch.h"

struct guarded_call {
    struct memory *memory, *scratch;
    void (*work)(void *context);
    void *context;
};

static void share_guard_and_call(void *context)
{
    const struct guarded_call *call = context;
    call->scratch->on_failure = call->memory->on_failure;
    call->work(call->context);
}

bool try_with_scratch(struct memory *memory, struct memory *scratch, void (*work)(void *context), void *context)
{
    const bool completed =
        memory_guard(memory, share_guard_and_call, &(struct guarded_call){memory, scratch, work, context});
    memory_release(scratch);
    scratch->on_failure = NULL;
    return completed;
}
