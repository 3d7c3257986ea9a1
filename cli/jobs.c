#include "jobs.h"

#include <sched.h>

unsigned default_thread_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

bool thread_count_from_option(const struct invocation *invocation, size_t option, unsigned *thread_count)
{
    uint64_t count = default_thread_count();
    if (!option_number(invocation->arguments, option, 1, UINT16_MAX, invocation->diagnostics, &count))
        return false;
    *thread_count = (unsigned)count;
    return true;
}
