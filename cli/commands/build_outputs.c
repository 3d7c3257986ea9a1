#include "commands/build_outputs.h"

#include "base/scan.h"
#include "io/output.h"
#include "io/sources.h"

bool read_build_options(const struct invocation *invocation, bool reads_triple, struct build_plan *plan)
{
    const struct arguments *arguments = invocation->arguments;
    ws_assemble_options *options = &plan->options;
    if (!read_source_options(invocation, options) || !read_code_object_version(invocation, BUILD_VERSION, options))
        return false;
    if (option_given(arguments, BUILD_RELOCATABLE))
        options->output = WS_OUTPUT_RELOCATABLE;
    const char *triple = reads_triple ? option_value(arguments, BUILD_TRIPLE) : NULL;
    if (triple && !(options->triple = ws_triple_name(triple)))
        return REFUSE_USAGE(invocation, "the triple '%s' is not for amdgcn, the only architecture here", triple);
    return arguments->operands.count || REFUSE_USAGE(invocation, "no input files");
}

static bool read_hex_id(struct memory *memory, const char *digits, ws_assemble_options *options)
{
    struct buffer bytes = {.memory = memory};
    for (; hex_digit_value(digits[0]) < 16 && hex_digit_value(digits[1]) < 16; digits += 2)
        buffer_append_char(&bytes, (char)(hex_digit_value(digits[0]) << 4 | hex_digit_value(digits[1])));
    options->build_id = bytes.data;
    options->build_id_size = bytes.size;
    return bytes.size && !*digits;
}

bool read_build_id(const struct invocation *invocation, const char *kind, ws_assemble_options *options)
{
    static const struct {
        char name[5];
        uint8_t size;
    } kinds[] = {{"", 20}, {"fast", 8}, {"md5", 16}, {"sha1", 20}, {"tree", 20}, {"uuid", 16}, {"none", 0}};
    options->build_id = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        options->build_id_size = kinds[i].size;
        if (strcmp(kind, kinds[i].name) == 0)
            return true;
    }
    return (slice_starts_with(slice_of(kind), "0x") && read_hex_id(invocation->memory, kind + 2, options)) ||
           REFUSE_USAGE(invocation,
                        "--build-id takes fast, md5, sha1, tree, uuid, none, or 0x and whole bytes, not '%s'", kind);
}

void plan_one_output(const struct invocation *invocation, const char *output, struct build_plan *plan)
{
    *VECTOR_PUSH(invocation->memory, plan->outputs) =
        (struct planned_output){invocation->arguments->operands.items, invocation->arguments->operands.count, output};
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static struct slice without_suffix(const char *path)
{
    const char *dot = strrchr(file_name(path), '.');
    return dot && dot > file_name(path) ? slice_between(path, dot) : slice_of(path);
}

bool plan_separate_outputs(const struct invocation *invocation, const char *directory, const char *suffix,
                           struct build_plan *plan)
{
    const struct arguments *arguments = invocation->arguments;
    if (arguments->operands.count > 1 && option_given(arguments, BUILD_DEPENDENCY_FILE))
        return REFUSE_USAGE(invocation, "-MF names one file, but there are %zu outputs", arguments->operands.count);
    struct name_map inputs_by_output = {0};
    struct buffer path = {.memory = invocation->memory};
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *const *input = &arguments->operands.items[i];
        path.size = 0;
        buffer_printf(&path, "%s%s%.*s%s", directory,
                      *directory && !slice_ends_with(slice_of(directory), "/") ? "/" : "",
                      SLICE_ARGS(without_suffix(file_name(*input))), suffix);
        const char *output = slice_copy(invocation->memory, buffer_slice(&path));
        void **earlier = name_map_slot(invocation->memory, &inputs_by_output, slice_of(output));
        if (*earlier)
            return REFUSE_USAGE(invocation, "both %s and %s would be written to %s", (const char *)*earlier, *input,
                                output);
        *earlier = (void *)*input;
        *VECTOR_PUSH(invocation->memory, plan->outputs) = (struct planned_output){input, 1, output};
    }
    return true;
}

static void append_make_name(struct buffer *rule, const char *name)
{
    for (; *name; name++) {
        if (strchr(" \t#$", *name))
            buffer_append_char(rule, *name == '$' ? '$' : '\\');
        buffer_append_char(rule, *name);
    }
}

static bool write_dependencies(const struct planned_output *planned, const struct sources *sources)
{
    const struct job *job = sources->callbacks.job;
    const struct arguments *arguments = sources->arguments;
    const char *path = option_value(arguments, BUILD_DEPENDENCY_FILE);
    const char *target = option_value(arguments, BUILD_DEPENDENCY_TARGET);
    if (!path && !option_given(arguments, BUILD_DEPENDENCIES))
        return true;
    struct buffer beside = {.memory = job->memory};
    buffer_printf(&beside, "%.*s.d", SLICE_ARGS(without_suffix(planned->output)));
    struct buffer rule = {.memory = job->memory};
    append_make_name(&rule, target ? target : planned->output);
    buffer_append_char(&rule, ':');
    for (size_t i = 0; i < planned->input_count + sources->included.count; i++) {
        const char *name =
            i < planned->input_count ? planned->inputs[i] : sources->included.items[i - planned->input_count]->name;
        if (strcmp(name, "-") != 0) {
            buffer_append_char(&rule, ' ');
            append_make_name(&rule, name);
        }
    }
    buffer_append_char(&rule, '\n');
    return write_output(path ? path : buffer_text(&beside), buffer_slice(&rule), job->diagnostics);
}

struct factory {
    const struct arguments *arguments;
    const struct build_plan *plan;
};

struct making {
    struct sources sources;
    struct output output;
};

static bool write_planned_output(void *context, const void *data, size_t size)
{
    struct output *output = &((struct making *)context)->output;
    output_write(output, (struct slice){data, size});
    return !output->error;
}

static void assemble_output(const struct factory *factory, const struct planned_output *planned,
                            const struct input *inputs, const struct job *job)
{
    ws_file *files = MEMORY_ARRAY(job->memory, ws_file, planned->input_count);
    for (size_t i = 0; i < planned->input_count; i++)
        files[i] = (ws_file){inputs[i].name, inputs[i].bytes.data, inputs[i].bytes.size};
    struct making making = {.sources = {{job}, factory->arguments, inputs, planned->input_count}};
    output_plan(&making.output, planned->output, job->diagnostics);
    ws_assemble_options options = options_for_sources(&making.sources, factory->plan->options);
    options.on_write = write_planned_output;
    const bool is_made =
        finish_call(&making.sources.callbacks, ws_assemble_files(files, planned->input_count, &options, NULL));
    const bool were_steady = sources_were_steady(&making.sources);
    if (making.output.error || (is_made && were_steady && write_dependencies(planned, &making.sources)))
        output_commit(&making.output);
    else
        output_discard(&making.output);
    close_included_files(&making.sources);
}

static void make_output(void *context, size_t index, const struct job *job)
{
    const struct factory *factory = context;
    const struct planned_output *planned = &factory->plan->outputs.items[index];
    struct input *inputs = MEMORY_ARRAY(job->memory, struct input, planned->input_count);
    bool all_read = true;
    for (size_t i = 0; i < planned->input_count; i++)
        all_read &= input_read(&inputs[i], planned->inputs[i], job->diagnostics);
    if (all_read)
        assemble_output(factory, planned, inputs, job);
    // A process may map only so many files, and one run can have tens of thousands of outputs.
    for (size_t i = 0; i < planned->input_count; i++)
        input_close(&inputs[i]);
}

static bool print(void *diagnostics, const char *data, size_t size)
{
    return write_output("-", (struct slice){data, size}, diagnostics);
}

void make_outputs(const struct invocation *invocation, const struct build_plan *plan)
{
    struct stream printed = {.text.memory = invocation->memory, .sink = {print, invocation->diagnostics}};
    const struct job parent = {invocation->memory, &printed, invocation->diagnostics, plan->threads};
    if (plan->outputs.count > 1)
        announce_inputs(invocation->arguments->operands.items, invocation->arguments->operands.count);
    run_jobs(&parent, plan->outputs.count, make_output, &(struct factory){invocation->arguments, plan});
}
