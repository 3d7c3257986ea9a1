#include "temporary.h"

#include "base/slice.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static struct temporary *_Atomic temporaries;

void remove_all_temporaries(void)
{
    for (struct temporary *temporary = temporaries; temporary; temporary = temporary->next)
        if (temporary->exists)
            unlink(temporary->path);
}

static void clean_up_and_die(int number)
{
    remove_all_temporaries();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_fatal_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], clean_up_and_die) == SIG_IGN)
            (void)signal(numbers[i], SIG_IGN);
}

static struct temporary *take_temporary(void)
{
    for (struct temporary *temporary = temporaries; temporary; temporary = temporary->next)
        if (!atomic_exchange(&temporary->is_taken, true))
            return temporary;
    struct temporary *temporary = calloc(1, sizeof *temporary);
    if (!temporary)
        return NULL;
    temporary->is_taken = true;
    while (!atomic_compare_exchange_weak(&temporaries, &temporary->next, temporary)) {
    }
    return temporary;
}

// Puts `name` in place of the last part of `path`, or of all of it if `name` is absolute.
static bool replace_name(char path[PATH_MAX], const char *name)
{
    const char *slash = strrchr(path, '/');
    const size_t kept = slash && *name != '/' ? (size_t)(slash + 1 - path) : 0;
    errno = ENAMETOOLONG;
    return (size_t)snprintf(path + kept, PATH_MAX - kept, "%s", name) < PATH_MAX - kept;
}

// Unlike realpath(), follows a link to a file that does not exist yet.
static bool follow_links(char path[PATH_MAX])
{
    for (int i = 0; i < MOST_LINKS; i++) {
        char target[PATH_MAX];
        const ssize_t size = readlink(path, target, sizeof target - 1);
        if (size < 0)
            return true;
        target[size] = '\0';
        if (!replace_name(path, target))
            return false;
    }
    errno = ELOOP;
    return false;
}

static int create_beside(struct temporary *temporary, const char *destination)
{
    static atomic_uint serial;
    temporary->destination[0] = '\0';
    if (!replace_name(temporary->destination, destination) || !follow_links(temporary->destination))
        return -1;
    memcpy(temporary->path, temporary->destination, strlen(temporary->destination) + 1);
    for (;;) {
        char name[64];
        (void)snprintf(name, sizeof name, ".wavesmith-%d-%u.tmp", (int)getpid(), serial++);
        if (!replace_name(temporary->path, name))
            return -1;
        const int descriptor = open(temporary->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

int temporary_create(const char *destination, struct temporary **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_fatal_signals);
    struct temporary *temporary = take_temporary();
    if (!temporary)
        return -1;
    const int descriptor = create_beside(temporary, destination);
    temporary->exists = descriptor >= 0;
    temporary->is_taken = descriptor >= 0;
    *out = descriptor >= 0 ? temporary : NULL;
    return descriptor;
}

int temporary_rename(struct temporary *temporary)
{
    const int error = rename(temporary->path, temporary->destination) == 0 ? 0 : errno;
    if (!error)
        temporary->exists = false;
    temporary_remove(temporary);
    return error;
}

void temporary_remove(struct temporary *temporary)
{
    if (temporary->exists)
        unlink(temporary->path);
    temporary->exists = false;
    temporary->is_taken = false;
}
