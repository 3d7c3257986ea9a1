#include "input.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wavesmith.h>

// A pipe or a device has no size and may never end, so it has a limit. A regular file is mapped and has none.
enum { FIRST_STREAM_SIZE = 64 * 1024, LARGEST_STREAM_GIB = 1 };

struct file_id {
    uint64_t device, inode;
};

static pthread_mutex_t seen_lock = PTHREAD_MUTEX_INITIALIZER;
static void *seen_files; // A tree of struct file_id.

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct file_id));
}

static bool remember_input(const struct stat *file)
{
    struct file_id *id = malloc(sizeof *id);
    if (!id)
        return false;
    *id = (struct file_id){file->st_dev, file->st_ino};
    pthread_mutex_lock(&seen_lock);
    struct file_id *const *node = (struct file_id *const *)tsearch(id, &seen_files, compare_ids);
    if (!node || *node != id)
        free(id);
    pthread_mutex_unlock(&seen_lock);
    return node != NULL;
}

bool was_input(const struct stat *file)
{
    pthread_mutex_lock(&seen_lock);
    const bool found = tfind(&(struct file_id){file->st_dev, file->st_ino}, &seen_files, compare_ids);
    pthread_mutex_unlock(&seen_lock);
    return found;
}

// Zeroed pages for `size` bytes and their padding. A failure sets errno.
static bool reserve(struct input *input, size_t size, int protection)
{
    const size_t padded = align_up(size + WS_PADDING, (size_t)getpagesize());
    void *pages = input->mapped_size ? mremap((void *)input->bytes.data, input->mapped_size, padded, MREMAP_MAYMOVE)
                                     : mmap(NULL, padded, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    input->bytes.data = pages;
    input->mapped_size = padded;
    return true;
}

// The file goes over the front of zeroed pages, which leaves the padding even if it ends at the end of a page.
// Pages that cannot be written do not count against a limit on the heap.
static int map_file(struct input *input, int descriptor, size_t size)
{
    if (!reserve(input, size, PROT_READ) ||
        mmap((void *)input->bytes.data, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED)
        return errno;
    input->bytes.size = size;
    input->is_mapped_file = true;
    return 0;
}

static int read_stream(struct input *input, int descriptor)
{
    const size_t limit = (size_t)LARGEST_STREAM_GIB << 30;
    for (size_t capacity = 0;;) {
        if (input->bytes.size > limit)
            return EFBIG;
        if (input->bytes.size == capacity) {
            capacity = capacity == limit ? limit + 1 : capacity ? 2 * capacity : FIRST_STREAM_SIZE;
            if (!reserve(input, capacity, PROT_READ | PROT_WRITE))
                return errno;
        }
        const ssize_t got =
            read(descriptor, (char *)input->bytes.data + input->bytes.size, capacity - input->bytes.size);
        if (got == 0 || (got < 0 && errno != EINTR))
            return got ? errno : 0;
        input->bytes.size += got > 0 ? (size_t)got : 0;
    }
}

static int load(struct input *input, int descriptor)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0)
        return errno;
    if (S_ISREG(file.st_mode) && !remember_input(&file))
        return ENOMEM;
    const bool can_map = S_ISREG(file.st_mode) && file.st_size >= FIRST_STREAM_SIZE && !lseek(descriptor, 0, SEEK_CUR);
    const int error = can_map ? map_file(input, descriptor, (size_t)file.st_size) : read_stream(input, descriptor);
    if (error)
        input_close(input);
    return error;
}

int input_open(struct input *input, const char *path)
{
    *input = (struct input){.name = path};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    const int error = load(input, descriptor);
    close(descriptor);
    return error;
}

bool input_read(struct input *input, const char *path, struct diagnostics *diagnostics)
{
    *input = (struct input){.name = "<stdin>"};
    const int error = strcmp(path, "-") == 0 ? load(input, STDIN_FILENO) : input_open(input, path);
    if (error == EFBIG)
        diagnostics_report(diagnostics, SEVERITY_ERROR, input->name,
                           "a pipe or a device may give at most %d GiB; a regular file has no such limit",
                           LARGEST_STREAM_GIB);
    else if (error)
        diagnostics_report(diagnostics, SEVERITY_ERROR, input->name, "cannot read: %s", strerror(error));
    return !error;
}

void input_forget(const struct input *input, struct slice part)
{
    const size_t lead = (uintptr_t)part.data % (size_t)getpagesize();
    if (input->is_mapped_file && (uintptr_t)part.data - (uintptr_t)input->bytes.data < input->bytes.size)
        madvise((void *)(part.data - lead), lead + part.size, MADV_DONTNEED);
}

void input_close(struct input *input)
{
    if (input->mapped_size)
        munmap((void *)input->bytes.data, input->mapped_size);
    *input = (struct input){.name = input->name};
}
