#include "options/jobs.h"

#include <sched.h>
#include <sys/resource.h>

// What a thread takes of each limit before it has done any work: its stack, and the allocator's reserve for it.
enum { HEAP_FOR_A_THREAD = 32 << 20, ADDRESSES_FOR_A_THREAD = 128 << 20 };

static unsigned threads_within(unsigned count, int resource, rlim_t for_a_thread)
{
    struct rlimit limit;
    if (getrlimit((unsigned)resource, &limit) != 0 || limit.rlim_cur / for_a_thread >= count)
        return count;
    return limit.rlim_cur < for_a_thread ? 1 : (unsigned)(limit.rlim_cur / for_a_thread);
}

// One for each core that this process may use, or fewer under a limit on memory.
static unsigned default_thread_count(void)
{
    cpu_set_t cores;
    const unsigned count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
    return threads_within(threads_within(count, RLIMIT_DATA, HEAP_FOR_A_THREAD), RLIMIT_AS, ADDRESSES_FOR_A_THREAD);
}

bool thread_count_from_option(const struct invocation *invocation, size_t option, unsigned *thread_count)
{
    uint64_t count = default_thread_count();
    if (!option_number(invocation->arguments, option, 1, UINT16_MAX, invocation->diagnostics, &count))
        return false;
    *thread_count = (unsigned)count;
    return true;
}
