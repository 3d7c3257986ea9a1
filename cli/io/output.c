#include "io/output.h"

#include "base/name_map.h"
#include "io/fd_io.h"
#include "io/input_record.h"
#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool report_failure(const struct output *output, int error)
{
    diagnostics_report(output->diagnostics, SEVERITY_ERROR, output->name, "cannot write: %s", strerror(error));
    return false;
}

static bool refuse_input(const struct output *output, const struct stat *file)
{
    if (!is_recorded_input(file))
        return false;
    diagnostics_report(output->diagnostics, SEVERITY_ERROR, output->name,
                       "this output is also an input; name another file");
    return true;
}

// /dev/stdout is a link to whatever file the shell has opened, perhaps to append to it: that must not be replaced.
static bool names_descriptor(const char *path)
{
    return slice_starts_with(slice_of(path), "/dev/std") || slice_starts_with(slice_of(path), "/dev/fd/") ||
           slice_starts_with(slice_of(path), "/proc/self/fd/");
}

static bool is_written_directly(const char *path, const struct stat *file)
{
    return strcmp(path, "-") == 0 || !S_ISREG(file->st_mode) || names_descriptor(path);
}

static bool find_file(const char *path, struct stat *file)
{
    return (strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, file) : stat(path, file)) == 0;
}

// If standard error is closed and an output takes its number, the diagnostics would land in that output.
static int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

// Takes a new descriptor, or -1 with errno set.
static bool finish_opening(struct output *output, int descriptor)
{
    output->descriptor = above_standard_streams(descriptor);
    if (output->descriptor >= 0)
        return true;
    const int error = errno;
    output_discard(output);
    return report_failure(output, error);
}

bool output_open(struct output *output, const char *path, struct diagnostics *diagnostics)
{
    const bool is_standard = strcmp(path, "-") == 0;
    *output = (struct output){.name = is_standard ? "<stdout>" : path, .diagnostics = diagnostics, .descriptor = -1};
    struct stat file;
    const bool exists = find_file(path, &file);
    if (exists && refuse_input(output, &file))
        return false;

    int descriptor;
    if (is_standard)
        descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && is_written_directly(path, &file))
        descriptor = open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(file.st_mode) ? O_APPEND : 0));
    else
        descriptor = temporary_create(path, &output->temporary);
    if (!finish_opening(output, descriptor))
        return false;
    if (exists && output->temporary)
        fchmod(output->descriptor, file.st_mode & ACCESSPERMS);
    return true;
}

void output_plan(struct output *output, const char *path, struct diagnostics *diagnostics)
{
    *output = (struct output){.diagnostics = diagnostics, .unopened_path = path, .descriptor = -1};
}

static bool is_open(struct output *output)
{
    if (output->unopened_path && !output_open(output, output->unopened_path, output->diagnostics))
        output->error = EBADF;
    return output->descriptor >= 0;
}

void output_write(struct output *output, struct slice bytes)
{
    if (is_open(output) && !output->error)
        output->error = write_all(output->descriptor, bytes);
}

static bool write_from_stream(void *context, const char *data, size_t size)
{
    struct output *output = context;
    output_write(output, (struct slice){data, size});
    return !output->error;
}

struct sink output_sink(struct output *output)
{
    return (struct sink){write_from_stream, output};
}

static bool finish_writing(struct output *output)
{
    int error = output->error;
    if (error)
        output_discard(output);
    else if (output->temporary)
        error = temporary_commit(output->temporary, output->descriptor);
    else if (close(output->descriptor) != 0)
        error = errno;
    return !error || report_failure(output, error);
}

bool output_commit(struct output *output)
{
    if (!is_open(output))
        return false;
    // Inputs such as included files may have been read since the output was opened.
    struct stat file;
    if (output->temporary && stat(output->name, &file) == 0 && refuse_input(output, &file)) {
        output_discard(output);
        return false;
    }
    return finish_writing(output);
}

void output_discard(struct output *output)
{
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary)
        temporary_remove(output->temporary);
    output->descriptor = -1;
    output->temporary = NULL;
}

bool write_output(const char *path, struct slice bytes, struct diagnostics *diagnostics)
{
    struct output output;
    if (!output_open(&output, path, diagnostics))
        return false;
    output_write(&output, bytes);
    return output_commit(&output);
}

// An output that is renamed into place is a name in a folder. One that is written directly is a file, with no name.
static struct slice identity_of(struct memory *memory, const struct stat *file, const char *name)
{
    struct buffer key = {.memory = memory};
    buffer_printf(&key, "%ju:%ju/%s", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino, name);
    return buffer_slice(&key);
}

static struct slice identity_of_name(struct memory *memory, const char *path)
{
    char destination[PATH_MAX];
    if (!find_destination(path, destination))
        return slice_of(path);
    const char *slash = strrchr(destination, '/');
    const char *name = slash ? slash + 1 : destination;
    struct stat folder;
    if (stat(slash ? slice_copy(memory, slice_between(destination, name)) : ".", &folder) != 0)
        return slice_of(path);
    return identity_of(memory, &folder, name);
}

bool outputs_differ(struct memory *memory, const char *const *paths, size_t count, struct diagnostics *diagnostics)
{
    struct name_map replaced = {0}; // By name, and also by the file that has the name now.
    struct name_map direct = {0};
    for (size_t i = 0; count > 1 && i < count; i++) {
        struct stat file;
        const bool exists = find_file(paths[i], &file);
        // Any number of outputs may go to /dev/null or to a terminal.
        if (exists && S_ISCHR(file.st_mode))
            continue;
        const bool is_direct = exists && is_written_directly(paths[i], &file);
        const struct slice as_file = exists ? identity_of(memory, &file, "") : SLICE("");
        const struct slice key = is_direct ? as_file : identity_of_name(memory, paths[i]);
        const char *earlier = name_map_get(&replaced, key);
        if (earlier || (exists && (earlier = name_map_get(&direct, as_file)))) {
            diagnostics_report(diagnostics, SEVERITY_ERROR, NULL, "two outputs would be one file: '%s' and '%s'",
                               earlier, paths[i]);
            return false;
        }
        *name_map_slot(memory, is_direct ? &direct : &replaced, key) = (void *)paths[i];
        if (exists && !is_direct)
            *name_map_slot(memory, &replaced, as_file) = (void *)paths[i];
    }
    return true;
}
