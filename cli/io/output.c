#include "io/output.h"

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
    const bool exists = (is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0;
    if (exists && refuse_input(output, &file))
        return false;

    int descriptor;
    if (is_standard)
        descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && (!S_ISREG(file.st_mode) || names_descriptor(path)))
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

bool replace_input(const struct input *input, struct slice bytes, struct diagnostics *diagnostics)
{
    struct output output = {.name = input->name, .diagnostics = diagnostics};
    if (access(input->name, W_OK) != 0)
        return report_failure(&output, errno);
    if (!finish_opening(&output, temporary_create(input->name, &output.temporary)))
        return false;
    (void)!fchown(output.descriptor, input->file.st_uid, input->file.st_gid);
    fchmod(output.descriptor, input->file.st_mode & ACCESSPERMS);
    output_write(&output, bytes);
    // This may be the only copy, so it is on the disk before the old one goes.
    if (!output.error && fsync(output.descriptor) != 0 && errno != EINVAL)
        output.error = errno;
    if (input_is_current(input))
        return finish_writing(&output);
    output_discard(&output);
    diagnostics_report(diagnostics, SEVERITY_ERROR, input->name, "is not rewritten, since it has changed meanwhile");
    return false;
}
