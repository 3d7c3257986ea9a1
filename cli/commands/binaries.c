#include "commands/binaries.h"

#include "base/name_map.h"
#include "base/scan.h"
#include "io/progress.h"
#include "options/target_options.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>

enum { LONGEST_NAME_PART = 100 };

struct all_files {
    const struct binary_work *work;
    struct progress progress;
    atomic_size_t count;
};

struct one_file {
    struct job_callbacks callbacks;
    struct all_files *all;
    const struct input *input;
    // The members that are being worked on.
    const ws_member *const *members;
    size_t count;
    size_t *repeats;
};

bool binary_work_from_options(struct binary_work *work, size_t mcpu_option, size_t jobs_option, size_t limit_option)
{
    const struct invocation *invocation = work->invocation;
    const char *const id = option_value(invocation->arguments, mcpu_option);
    if (id && !(work->options.target = make_target(invocation, id, NULL)))
        return false;
    if (!invocation->arguments->operands.count) {
        diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "no input file; `-` is standard input");
        return false;
    }
    return (work->threads || thread_count_from_option(invocation, jobs_option, &work->threads)) &&
           option_number(invocation->arguments, limit_option, 1, PTRDIFF_MAX, invocation->diagnostics,
                         &work->options.max_decompressed_size);
}

bool read_both(const struct invocation *invocation, struct input inputs[2], ws_file files[2])
{
    for (size_t i = 0; i < 2; i++) {
        if (!input_read(&inputs[i], invocation->arguments->operands.items[i], invocation->diagnostics))
            return false;
        files[i] = (ws_file){inputs[i].name, inputs[i].bytes.data, inputs[i].bytes.size};
    }
    return true;
}

static void append_name_part(struct buffer *path, struct slice text)
{
    for (size_t i = 0; i < text.size && i < LONGEST_NAME_PART; i++) {
        const char c = text.data[i];
        const bool is_safe = (char_is(c, CHAR_NAME_START | CHAR_DIGIT) && c != '.') || c == '+' || c == '-';
        buffer_append_char(path, (char)(is_safe ? c : '_'));
    }
}

static void append_file_name(struct buffer *path, const char *file)
{
    const char *const slash = strrchr(file, '/');
    append_name_part(path, slice_of(slash ? slash + 1 : file));
}

bool file_names_differ(const struct invocation *invocation)
{
    struct name_map seen = {0};
    for (size_t i = 0; i < invocation->arguments->operands.count; i++) {
        const char *const file = invocation->arguments->operands.items[i];
        struct buffer name = {.memory = invocation->memory};
        append_file_name(&name, file);
        void **slot = name_map_slot(invocation->memory, &seen, slice_of(buffer_text(&name)));
        if (*slot) {
            diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL,
                               "the outputs of %s would replace those of %s; give each a folder of its own", file,
                               (const char *)*slot);
            return false;
        }
        *slot = (void *)file;
    }
    return true;
}

const char *binary_path(struct memory *memory, const char *folder, const struct binary *binary, const char *extension)
{
    struct buffer path = {.memory = memory};
    buffer_printf(&path, "%s%s", folder, slice_ends_with(slice_of(folder), "/") ? "" : "/");
    append_file_name(&path, binary->file);
    if (binary->member->id.size) {
        buffer_printf(&path, ".%zu.", binary->member->bundle);
        append_name_part(&path, slice_of_text(binary->member->target_id));
    }
    if (binary->repeat)
        buffer_printf(&path, ".%zu", binary->repeat + 1);
    buffer_append_text(&path, extension);
    return buffer_text(&path);
}

bool make_folder(const struct invocation *invocation, const char *path)
{
    char *const partial = slice_copy(invocation->memory, slice_of(path));
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(partial, ACCESSPERMS); // If this fails, so does the last.
    }
    struct stat folder;
    if (mkdir(path, ACCESSPERMS) == 0 || (errno == EEXIST && stat(path, &folder) == 0 && S_ISDIR(folder.st_mode)))
        return true;
    diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, path, "cannot make this folder: %s", strerror(errno));
    return false;
}

static size_t *count_repeats(struct memory *memory, const ws_member *const *members, size_t count)
{
    size_t *repeats = MEMORY_ARRAY(memory, size_t, count);
    struct name_map latest = {0};
    for (size_t i = 0; i < count; i++) {
        struct buffer name = {.memory = memory};
        buffer_printf(&name, "%zu.", members[i]->bundle);
        append_name_part(&name, slice_of_text(members[i]->target_id));
        void **slot = name_map_slot(memory, &latest, buffer_slice(&name));
        repeats[i] = *slot ? *(size_t *)*slot + 1 : 0;
        *slot = &repeats[i];
    }
    return repeats;
}

static void work_on_member(void *context, size_t index, const struct job *job)
{
    const struct one_file *file = context;
    const struct binary_work *work = file->all->work;
    const ws_member *member = file->members[index];
    struct job_callbacks callbacks = {job};
    struct binary binary = {file->input->name, member, file->repeats[index],
                            job_read_options(&callbacks, work->options), &callbacks};
    binary.options.name = member->file.name;
    work->work(work->context, &binary, job);
    input_forget(file->input, (struct slice){member->file.data, member->file.size});
    progress_step(&file->all->progress);
}

static void share_out_members(void *context)
{
    struct one_file *file = context;
    file->repeats = count_repeats(file->callbacks.job->memory, file->members, file->count);
    file->all->count += file->count;
    progress_expect(&file->all->progress, file->count);
    run_jobs(file->callbacks.job, file->count, work_on_member, file);
}

static bool work_on_members(void *context, const ws_member *const *members, size_t count)
{
    struct one_file *file = context;
    const struct job *job = file->callbacks.job;
    file->members = members;
    file->count = count;
    return guard_callback(&file->callbacks, job->memory, share_out_members, file) && !(job->out && job->out->failed);
}

static void work_on_input(struct all_files *all, const struct input *input, const struct job *job)
{
    struct one_file file = {.callbacks = {job}, .all = all, .input = input};
    ws_read_options options = job_read_options(&file.callbacks, all->work->options);
    options.name = input->name;
    if (all->work->target_overrides && ws_identify(input->bytes.data, input->bytes.size) == WS_FILE_CODE_OBJECT)
        options.target = NULL;
    finish_call(&file.callbacks, ws_select(input->bytes.data, input->bytes.size, &options, work_on_members));
    input_was_steady(input, job->diagnostics);
}

void for_each_binary_in(const struct binary_work *work, const struct input *input, const struct job *job)
{
    work_on_input(&(struct all_files){.work = work}, input, job);
}

static void work_on_file(void *context, size_t index, const struct job *job)
{
    struct all_files *all = context;
    struct input input;
    if (!input_read(&input, all->work->invocation->arguments->operands.items[index], job->diagnostics))
        return;
    work_on_input(all, &input, job);
    input_close(&input);
}

size_t for_each_binary(const struct binary_work *work, struct stream *out)
{
    const struct invocation *invocation = work->invocation;
    struct all_files all = {.work = work};
    progress_start(&all.progress, out != NULL);
    const struct job job = {invocation->memory, out, invocation->diagnostics, work->threads};
    if (invocation->arguments->operands.count > 1)
        announce_inputs(invocation->arguments->operands.items, invocation->arguments->operands.count);
    run_jobs(&job, invocation->arguments->operands.count, work_on_file, &all);
    progress_end(&all.progress);
    return all.count;
}
