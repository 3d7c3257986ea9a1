#include "output.h"

#include "input.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int write_all(int descriptor, struct slice bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}

static bool report_failure(const struct output *output, int error)
{
    diagnostics_report(output->diagnostics, SEVERITY_ERROR, output->name, "cannot write: %s", strerror(error));
    return false;
}

static bool refuse_input(const struct output *output, const struct stat *file)
{
    if (!was_input(file))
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

bool output_open(struct output *output, const char *path, struct diagnostics *diagnostics)
{
    const bool is_standard = strcmp(path, "-") == 0;
    *output = (struct output){.name = is_standard ? "<stdout>" : path, .diagnostics = diagnostics, .descriptor = -1};
    struct stat file;
    const bool exists = (is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0;
    if (exists && refuse_input(output, &file))
        return false;

    if (is_standard)
        output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (exists && (!S_ISREG(file.st_mode) || names_descriptor(path)))
        output->descriptor = open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(file.st_mode) ? O_APPEND : 0));
    else
        output->descriptor = temporary_create(path, &output->temporary);
    if (output->descriptor < 0)
        return report_failure(output, errno);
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
    int error = close(output->descriptor) == 0 || output->error ? output->error : errno;
    if (output->temporary && error)
        temporary_remove(output->temporary);
    else if (output->temporary)
        error = temporary_rename(output->temporary);
    return !error || report_failure(output, error);
}

void output_discard(struct output *output)
{
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary)
        temporary_remove(output->temporary);
}

bool write_output(const char *path, struct slice bytes, struct diagnostics *diagnostics)
{
    struct output output;
    if (!output_open(&output, path, diagnostics))
        return false;
    output_write(&output, bytes);
    return output_commit(&output);
}
