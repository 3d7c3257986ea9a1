#include "io/temporary.h"

#include "base/slice.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

#define DESCRIPTOR_FOLDER "/proc/self/fd"

static struct temporary *_Atomic temporaries;

void remove_all_temporaries(void)
{
    for (struct temporary *temporary = temporaries; temporary; temporary = temporary->next)
        if (temporary->has_name)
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

// Gives `path` a name beside the destination that no other temporary has had.
static bool choose_name(struct temporary *temporary)
{
    static atomic_uint serial;
    char name[64];
    (void)snprintf(name, sizeof name, ".wavesmith-%d-%u.tmp", (int)getpid(), serial++);
    return replace_name(temporary->path, name);
}

static int create_named(struct temporary *temporary)
{
    while (choose_name(temporary)) {
        const int descriptor = open(temporary->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        temporary->has_name = descriptor >= 0;
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

static bool can_link_descriptors;

static void prepare(void)
{
    catch_fatal_signals();
    can_link_descriptors = access(DESCRIPTOR_FOLDER, X_OK) == 0;
}

bool find_destination(const char *path, char destination[PATH_MAX])
{
    destination[0] = '\0';
    return replace_name(destination, path) && follow_links(destination);
}

static int create_beside(struct temporary *temporary, const char *destination)
{
    if (!find_destination(destination, temporary->destination))
        return -1;
    memcpy(temporary->path, temporary->destination, strlen(temporary->destination) + 1);
    const int descriptor = can_link_descriptors && replace_name(temporary->path, ".")
                               ? open(temporary->path, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666)
                               : -1;
    return descriptor >= 0 ? descriptor : create_named(temporary);
}

int temporary_create(const char *destination, struct temporary **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    struct temporary *temporary = take_temporary();
    if (!temporary)
        return -1;
    const int descriptor = create_beside(temporary, destination);
    temporary->is_taken = descriptor >= 0;
    *out = descriptor >= 0 ? temporary : NULL;
    return descriptor;
}

// A link cannot replace a file, so if the destination exists the file gets a name beside it.
static int give_name(struct temporary *temporary, int descriptor)
{
    char link[64];
    (void)snprintf(link, sizeof link, DESCRIPTOR_FOLDER "/%d", descriptor);
    if (linkat(AT_FDCWD, link, AT_FDCWD, temporary->destination, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    while (errno == EEXIST && choose_name(temporary)) {
        if (linkat(AT_FDCWD, link, AT_FDCWD, temporary->path, AT_SYMLINK_FOLLOW) == 0) {
            temporary->has_name = true;
            return 0;
        }
    }
    return errno;
}

int temporary_commit(struct temporary *temporary, int descriptor)
{
    int error = temporary->has_name ? 0 : give_name(temporary, descriptor);
    if (close(descriptor) != 0 && !error)
        error = errno;
    // File systems know a rename over an old file, and write the new one's data first, so a power cut leaves either.
    if (!error && temporary->has_name && rename(temporary->path, temporary->destination) != 0)
        error = errno;
    if (!error)
        temporary->has_name = false;
    temporary_remove(temporary);
    return error;
}

void temporary_remove(struct temporary *temporary)
{
    if (temporary->has_name)
        unlink(temporary->path);
    temporary->has_name = false;
    temporary->is_taken = false;
}
