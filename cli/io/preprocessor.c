#include "io/preprocessor.h"

#include "base/scan.h"
#include "io/child.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *const *command_for(struct memory *memory, const char *path, const struct preprocessor *preprocessor)
{
    static const char *const fixed[] = {"cpp", "-x", "assembler-with-cpp", "-undef", "-nostdinc"};
    const char **words = MEMORY_ARRAY(memory, const char *, COUNT_OF(fixed) + preprocessor->options.count + 2);
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        words[count++] = fixed[i];
    for (size_t i = 0; i < preprocessor->options.count; i++)
        words[count++] = preprocessor->options.items[i];
    // cpp has no "--".
    struct buffer operand = {.memory = memory};
    buffer_printf(&operand, "%s%s", (*path == '-' && path[1]) || *path == '@' ? "./" : "", path);
    words[count] = buffer_text(&operand);
    return words;
}

// Returns 0, or an errno value.
static int start_cpp(const char *const *words, pid_t *child, int *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    const int error = child_start(words, ends[1], child);
    close(ends[1]);
    *output = ends[0];
    if (error)
        close(ends[0]);
    return error;
}

bool read_preprocessed(struct input *input, const char *path, const struct preprocessor *preprocessor,
                       const struct job *job)
{
    const bool is_standard = strcmp(path, "-") == 0;
    *input = (struct input){.name = is_standard ? "<stdin>" : path};
    announce_inputs(&path, 1);
    pid_t child = 0;
    int output = -1;
    int error = start_cpp(command_for(job->memory, path, preprocessor), &child, &output);
    if (error) {
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, input->name,
                           "needs the C preprocessor, but cpp cannot be run: %s", strerror(error));
        return false;
    }
    error = input_load(input, output);
    close(output);
    const int status = child_wait(child);
    if (error)
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, input->name, "cannot read what cpp makes of it: %s",
                           input_error_text(error));
    else if (status)
        diagnostics_report(job->diagnostics, SEVERITY_ERROR, input->name, "cpp failed, with status %d", status);
    return !error && !status;
}

// Takes the next line that starts with "#" off the text, and gives what follows that and any blanks. The text is
// padded, so scans stop at its end.
static const char *next_hash_line(struct slice *rest, size_t *line_number)
{
    const char *const end = rest->data + rest->size;
    while (rest->size) {
        const char *const start = rest->data + strspn(rest->data, " \t");
        const char *const line_end = memchr(start, '\n', (size_t)(end - start));
        *rest = slice_between(line_end ? line_end + 1 : end, end);
        ++*line_number;
        if (*start == '#')
            return start + 1 + strspn(start + 1, " \t");
    }
    return NULL;
}

// A marker for the start of a header is: # 1 "name" 1
void note_headers(struct sources *sources, const struct input *input)
{
    struct buffer name = {.memory = sources->callbacks.job->memory};
    struct slice rest = input->bytes;
    size_t line = 0;
    for (const char *p; (p = next_hash_line(&rest, &line));) {
        if (strncmp(p, "1 \"", 3) != 0)
            continue;
        name.size = 0;
        for (p += 3; *p && *p != '"' && *p != '\n'; p++) {
            p += *p == '\\' && p[1];
            buffer_append_char(&name, *p);
        }
        if (strncmp(p, "\" 1", 3) == 0)
            note_included_file(sources, buffer_text(&name));
    }
}

bool needs_no_preprocessor(const struct input *input, struct diagnostics *diagnostics)
{
    // Every condition has an #endif, and a comment may well start with "if".
    static const char directives[][8] = {"define", "include", "endif"};
    struct slice rest = slice_ends_with(slice_of(input->name), ".S") ? input->bytes : SLICE("");
    size_t line = 0;
    for (const char *p; (p = next_hash_line(&rest, &line));) {
        for (size_t i = 0; i < COUNT_OF(directives); i++) {
            const size_t size = strlen(directives[i]);
            if (strncmp(p, directives[i], size) != 0 || char_is(p[size], CHAR_NAME_START | CHAR_DIGIT))
                continue;
            diagnostics_send(diagnostics, &(struct diagnostic){.message = "this line is for the C preprocessor, which "
                                                                          "only `wavesmith cc` runs",
                                                               .file = input->name,
                                                               .line = line});
            return false;
        }
    }
    return true;
}
