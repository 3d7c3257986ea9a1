#include "binaries.h"

#include "base/name_map.h"
#include "base/scan.h"
#include "input.h"
#include "object/elf_reader.h"
#include "progress.h"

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
    struct all_files *all;
    const struct job *job;
    struct input input;
    struct container container;
    struct selection selection;
    const struct container_member *members;
    size_t *repeats;
};

bool binary_work_from_options(struct binary_work *work, size_t mcpu_option, size_t jobs_option, size_t limit_option)
{
    const struct invocation *invocation = work->invocation;
    const char *const id = option_value(invocation->arguments, mcpu_option);
    struct target_error error;
    if (id && !target_parse_id(&work->target, slice_of(id), &error)) {
        diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "%s", error.message);
        return false;
    }
    if (!invocation->arguments->operands.count) {
        diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "no input file; `-` is standard input");
        return false;
    }
    work->selection.target = id ? &work->target : NULL;
    work->decompressed_limit = DEFAULT_DECOMPRESSED_LIMIT;
    return (work->threads || thread_count_from_option(invocation, jobs_option, &work->threads)) &&
           option_number(invocation->arguments, limit_option, 1, PTRDIFF_MAX, invocation->diagnostics,
                         &work->decompressed_limit);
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
    append_file_name(&path, binary->container->name);
    if (binary->member->id.size) {
        buffer_printf(&path, ".%zu.", binary->member->bundle);
        append_name_part(&path, member_target_id(binary->member));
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

static size_t *count_repeats(struct memory *memory, const struct container_member *members, size_t count)
{
    size_t *repeats = MEMORY_ARRAY(memory, size_t, count);
    struct name_map latest = {0};
    for (size_t i = 0; i < count; i++) {
        struct buffer name = {.memory = memory};
        buffer_printf(&name, "%zu.", members[i].bundle);
        append_name_part(&name, member_target_id(&members[i]));
        void **slot = name_map_slot(memory, &latest, buffer_slice(&name));
        repeats[i] = *slot ? *(size_t *)*slot + 1 : 0;
        *slot = &repeats[i];
    }
    return repeats;
}

static void work_on_member(void *context, size_t index, const struct job *job)
{
    const struct one_file *file = context;
    const struct container_member *member = &file->members[index];
    const struct binary binary = {&file->container, member, member_name(job->memory, &file->container, member),
                                  &file->selection.kernels, file->repeats[index]};
    file->all->work->work(file->all->work->context, &binary, job);
    if (!member->decompressed)
        input_forget(&file->input, member->bytes);
    progress_step(&file->all->progress);
}

static bool work_on_members(void *context, const struct container_member *members, size_t count)
{
    struct one_file *file = context;
    file->members = members;
    file->repeats = count_repeats(file->job->memory, members, count);
    file->all->count += count;
    progress_expect(&file->all->progress, count);
    run_jobs(file->job, count, work_on_member, file);
    return !(file->job->out && file->job->out->failed);
}

static bool is_plain_code_object(struct slice bytes)
{
    Elf64_Ehdr header;
    return elf_has_magic(bytes) && bytes.size >= sizeof header &&
           ((Elf64_Ehdr *)memcpy(&header, bytes.data, sizeof header))->e_machine == EM_AMDGPU;
}

static void work_on_file(void *context, size_t index, const struct job *job)
{
    struct all_files *all = context;
    const struct binary_work *work = all->work;
    struct one_file file = {.all = all, .job = job, .selection = work->selection};
    if (!input_read(&file.input, work->invocation->arguments->operands.items[index], job->diagnostics))
        return;
    file.container = (struct container){file.input.name, file.input.bytes, work->decompressed_limit};
    if (work->target_overrides && is_plain_code_object(file.input.bytes))
        file.selection.target = NULL;
    select_members(&file.container, &file.selection, job->memory, job->diagnostics, work_on_members, &file);
    input_close(&file.input);
}

size_t for_each_binary(const struct binary_work *work, struct stream *out)
{
    const struct invocation *invocation = work->invocation;
    struct all_files all = {.work = work};
    progress_start(&all.progress, out != NULL);
    const struct job job = {invocation->memory, out, invocation->diagnostics, work->threads};
    run_jobs(&job, invocation->arguments->operands.count, work_on_file, &all);
    progress_end(&all.progress);
    return all.count;
}
