#include "io/rewrite.h"

#include "io/fd_io.h"
#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

// The functions here return 0, an errno value, or one of these.
enum { HAS_CHANGED = -1, NEEDS_OVERWRITING = -2 };

// Some file systems cannot sync, and have nothing to lose by it.
static int sync_file(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

static int write_and_sync(int descriptor, struct slice bytes)
{
    const int error = write_all(descriptor, bytes);
    return error ? error : sync_file(descriptor);
}

static int rename_into_place(const struct input *input, struct slice bytes)
{
    if (input->file.st_nlink > 1 || listxattr(input->name, NULL, 0) > 0)
        return NEEDS_OVERWRITING;
    struct temporary *temporary;
    const int descriptor = temporary_create(input->name, &temporary);
    if (descriptor < 0)
        return errno;
    const bool is_alike = fchown(descriptor, input->file.st_uid, input->file.st_gid) == 0 &&
                          fchmod(descriptor, input->file.st_mode & ALLPERMS) == 0;
    const int error = is_alike ? write_and_sync(descriptor, bytes) : NEEDS_OVERWRITING;
    if (!error && input_is_current(input))
        return temporary_commit(temporary, descriptor);
    close(descriptor);
    temporary_remove(temporary);
    return error ? error : HAS_CHANGED;
}

// The backup's name must be on the disk too.
static int sync_folder_of(const char *path)
{
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    const int folder = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return errno;
    const int error = sync_file(folder);
    close(folder);
    return error;
}

// Sets `backup` only if it has made that file.
static int make_backup(const struct input *input, char backup[PATH_MAX])
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s.backup-XXXXXX", input->name) >= PATH_MAX)
        return ENAMETOOLONG;
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    memcpy(backup, path, sizeof path);
    const int error = write_and_sync(descriptor, input->bytes);
    close(descriptor);
    return error ? error : sync_folder_of(backup);
}

// The part past the old end goes first: a full disk then shows while the old bytes are all there.
static int grow(int descriptor, struct slice bytes, size_t old_size)
{
    if (bytes.size <= old_size)
        return 0;
    if (lseek(descriptor, (off_t)old_size, SEEK_SET) < 0)
        return errno;
    return write_and_sync(descriptor, slice_between(bytes.data + old_size, bytes.data + bytes.size));
}

// *is_damaged says that the file has neither its old bytes nor the new.
static int overwrite(const struct input *input, struct slice bytes, bool *is_damaged)
{
    if (!input_is_current(input))
        return HAS_CHANGED;
    const int descriptor = open(input->name, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = grow(descriptor, bytes, input->bytes.size);
    if (error) {
        *is_damaged = ftruncate(descriptor, (off_t)input->bytes.size) != 0;
    } else {
        const bool is_ready = lseek(descriptor, 0, SEEK_SET) == 0 && ftruncate(descriptor, (off_t)bytes.size) == 0;
        error = is_ready ? write_and_sync(descriptor, bytes) : errno;
        *is_damaged = error;
    }
    close(descriptor);
    return error;
}

// Leaves `backup` empty unless the file was damaged.
static int overwrite_with_backup(const struct input *input, struct slice bytes, char backup[PATH_MAX])
{
    // Two threads may have one file under two names.
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_damaged = false;
    int error = make_backup(input, backup);
    if (!error)
        error = overwrite(input, bytes, &is_damaged);
    if (*backup && !is_damaged) {
        unlink(backup);
        *backup = '\0';
    }
    pthread_mutex_unlock(&lock);
    return error;
}

bool replace_input(const struct input *input, struct slice bytes, struct diagnostics *diagnostics)
{
    char backup[PATH_MAX] = "";
    int error = access(input->name, W_OK) == 0 ? rename_into_place(input, bytes) : errno;
    if (error == NEEDS_OVERWRITING)
        error = overwrite_with_backup(input, bytes, backup);
    if (error == HAS_CHANGED)
        diagnostics_report(diagnostics, SEVERITY_ERROR, input->name,
                           "is not rewritten, since it has changed meanwhile");
    else if (error)
        diagnostics_report(diagnostics, SEVERITY_ERROR, input->name, "cannot write: %s%s%s", strerror(error),
                           *backup ? "; its old contents are in " : "", backup);
    return !error;
}
