#include "io/fd_io.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static bool is_worth_retrying(int descriptor, short event)
{
    return errno == EINTR ||
           (errno == EAGAIN && (poll(&(struct pollfd){descriptor, event}, 1, -1) > 0 || errno == EINTR));
}

ssize_t read_some(int descriptor, void *bytes, size_t capacity)
{
    for (;;) {
        const ssize_t got = read(descriptor, bytes, capacity);
        if (got >= 0 || !is_worth_retrying(descriptor, POLLIN))
            return got;
    }
}

int write_all(int descriptor, struct slice bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
        // The bytes were in a mapped file that has been cut short. Touching them raises the fault that says so.
        if (written < 0 && errno == EFAULT)
            (void)((const volatile char *)bytes.data)[bytes.size - 1];
        if (written < 0 && !is_worth_retrying(descriptor, POLLOUT))
            return errno;
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}
