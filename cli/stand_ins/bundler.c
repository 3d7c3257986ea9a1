// `wavesmith bundler`, which stands in for clang-offload-bundler on bundles of binary files.
#include "commands/binaries.h"
#include "io/output.h"
#include "io/text_output.h"
#include "stand_ins/stand_in.h"

#include "base/escape.h"

#include <stdlib.h>

enum {
    TYPE,
    TARGETS,
    INPUT,
    INPUTS,
    OUTPUT,
    OUTPUTS,
    UNBUNDLE,
    LIST,
    ALLOW_MISSING,
    ALIGNMENT,
    COMPRESS,
    LEVEL,
    FORMAT_VERSION,
    LIMIT,
};

static const struct option options[] = {
    [TYPE] = {"--type", "o|bc|gch|ast", "The type of the files; all four make the same kind of bundle", OPTION_PLAIN},
    [TARGETS] = {"--targets", "IDS", "The entries' ids, such as hipv4-amdgcn-amd-amdhsa--gfx942", OPTION_PLAIN},
    [INPUT] = {"--input", "FILE", "A file for each id; or the bundle", OPTION_PLAIN},
    [INPUTS] = {"--inputs", "FILES", "The same, with commas between them", OPTION_PLAIN},
    [OUTPUT] = {"--output", "FILE", "The bundle; or a file for each id", OPTION_PLAIN},
    [OUTPUTS] = {"--outputs", "FILES", "The same, with commas between them", OPTION_PLAIN},
    [UNBUNDLE] = {"--unbundle", NULL, "Take the entries out of a bundle", OPTION_PLAIN},
    [LIST] = {"--list", NULL, "Print the ids in a bundle", OPTION_PLAIN},
    [ALLOW_MISSING] = {"--allow-missing-bundles", NULL, "Write an empty file for an id that is absent", OPTION_PLAIN},
    [ALIGNMENT] = {"--bundle-align", "BYTES", "Start each entry at a multiple of this (default: 1)", OPTION_PLAIN},
    [COMPRESS] = {"--compress", NULL, "Compress the bundle with zstd", OPTION_PLAIN},
    [LEVEL] = {"--compression-level", "N", "1 to 22 (default: 3)", OPTION_PLAIN},
    [FORMAT_VERSION] = {"--compressed-version", "N", "2 or 3 (the default); older runtimes read only 2", OPTION_PLAIN},
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

struct request_lists {
    struct word_list targets, inputs, outputs;
};

// An entry that is to be taken out.
struct wanted_entry {
    const char *id;
    struct buffer bytes;
    bool is_found, is_exact;
};

struct reading {
    struct job_callbacks callbacks;
    struct wanted_entry *wanted; // NULL for a list.
    size_t wanted_count, entry_count;
    const ws_file *entry;
};

static struct word_list gather(const struct invocation *invocation, size_t single, size_t several)
{
    struct word_list list = {0};
    for (size_t i = 0; i < invocation->arguments->options.count; i++) {
        const struct given_option *given = &invocation->arguments->options.items[i];
        if (given->option == several)
            split_at_commas(invocation->memory, given->value, &list);
        else if (given->option == single)
            *VECTOR_PUSH(invocation->memory, list.words) = given->value;
    }
    return list;
}

static bool is_for_host(const char *id)
{
    return slice_starts_with(slice_of(id), "host-");
}

// LLVM's bundler reads these variables, and options come before them.
static struct arguments with_environment(const struct invocation *invocation)
{
    static const struct {
        const char *name;
        size_t option;
    } variables[] = {{"OFFLOAD_BUNDLER_COMPRESS", COMPRESS},
                     {"OFFLOAD_BUNDLER_COMPRESSION_LEVEL", LEVEL},
                     {"COMPRESSED_BUNDLE_FORMAT_VERSION", FORMAT_VERSION}};
    struct arguments all = {.table = invocation->arguments->table};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const size_t option = variables[i].option;
        const char *value = getenv(variables[i].name);
        if (value && (!*value || (option == COMPRESS && strcmp(value, "1") != 0)))
            value = NULL;
        if (option_given(invocation->arguments, option))
            value = option_value(invocation->arguments, option);
        if (value)
            *VECTOR_PUSH(invocation->memory, all.options) = (struct given_option){option, value};
    }
    return all;
}

static bool read_format(const struct invocation *invocation, ws_bundle_options *chosen)
{
    const struct arguments compression = with_environment(invocation);
    uint64_t alignment = 1;
    uint64_t level = 0;
    uint64_t version = 3;
    const bool is_read =
        option_number(invocation->arguments, ALIGNMENT, 1, WS_LARGEST_BUNDLE_ALIGNMENT, invocation->diagnostics,
                      &alignment) &&
        option_number(&compression, LEVEL, 0, WS_HIGHEST_COMPRESSION_LEVEL, invocation->diagnostics, &level) &&
        option_number(&compression, FORMAT_VERSION, 2, 3, invocation->diagnostics, &version);
    *chosen = (ws_bundle_options){.size = sizeof *chosen,
                                  .alignment = alignment,
                                  .compressed_version = option_given(&compression, COMPRESS) ? version : 0,
                                  .compression_level = level};
    return is_read;
}

// With an object for the host, LLVM's bundler adds sections to that object instead.
static bool makes_plain_bundle(const struct invocation *invocation, const struct request_lists *lists)
{
    size_t hosts = 0;
    for (size_t i = 0; i < lists->targets.words.count; i++) {
        if (!is_for_host(lists->targets.words.items[i]))
            continue;
        const char *const path = lists->inputs.words.items[i];
        if (strcmp(option_value(invocation->arguments, TYPE), "o") == 0 && sort_of_file(path) == SORT_HOST_ELF)
            return REFUSE_USAGE(invocation, "%s is an object for the host, and Wavesmith adds no sections to one",
                                path);
        hosts++;
    }
    return hosts <= 1 || REFUSE_USAGE(invocation, "a bundle has one entry for the host, but %zu are given", hosts);
}

static enum exit_status make_bundle(const struct invocation *invocation, const struct request_lists *lists)
{
    const size_t count = lists->targets.words.count;
    if (!count || lists->inputs.words.count != count || lists->outputs.words.count != 1)
        return USAGE_ERROR(invocation, "give --targets, an --input for each, and one --output");
    ws_bundle_options chosen;
    if (!read_format(invocation, &chosen) || !makes_plain_bundle(invocation, lists))
        return EXIT_BAD_USAGE;
    struct input *inputs = MEMORY_ARRAY(invocation->memory, struct input, count);
    ws_file *entries = MEMORY_ARRAY(invocation->memory, ws_file, count);
    for (size_t i = 0; i < count; i++) {
        if (!input_read(&inputs[i], lists->inputs.words.items[i], invocation->diagnostics))
            return EXIT_BAD_INPUT;
        entries[i] = (ws_file){lists->targets.words.items[i], inputs[i].bytes.data, inputs[i].bytes.size};
    }
    struct text_output output;
    if (!text_output_open(&output, invocation->memory, invocation->diagnostics, lists->outputs.words.items[0],
                          TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    struct job_callbacks callbacks = {&(struct job){invocation->memory, &output.stream, invocation->diagnostics}};
    chosen.on_diagnostic = forward_diagnostic;
    chosen.on_write = forward_text;
    chosen.context = &callbacks;
    finish_call(&callbacks, ws_bundle(entries, count, &chosen, NULL));
    for (size_t i = 0; i < count; i++)
        input_was_steady(&inputs[i], invocation->diagnostics);
    return text_output_close(&output) ? EXIT_DONE : EXIT_BAD_INPUT;
}

// An entry with just the wanted settings beats one that leaves some open.
static void take_entry(void *context)
{
    const struct reading *reading = context;
    const ws_file *entry = reading->entry;
    if (!reading->wanted) {
        append_printable(&reading->callbacks.job->out->text, slice_of(entry->name));
        buffer_append_char(&reading->callbacks.job->out->text, '\n');
        return;
    }
    for (struct wanted_entry *wanted = reading->wanted; wanted < reading->wanted + reading->wanted_count; wanted++) {
        const char *const offered = entry->name;
        const bool is_exact = ws_bundle_id_fits(wanted->id, offered);
        if (!ws_bundle_id_fits(offered, wanted->id) || wanted->is_exact || (wanted->is_found && !is_exact))
            continue;
        wanted->is_found = true;
        wanted->is_exact = is_exact;
        wanted->bytes.size = 0;
        buffer_append(&wanted->bytes, entry->data, entry->size);
    }
}

static bool visit_entry(void *context, const ws_file *entry)
{
    struct reading *reading = context;
    reading->entry = entry;
    reading->entry_count++;
    return guard_callback(&reading->callbacks, reading->callbacks.job->memory, take_entry, reading);
}

static bool read_entries(struct reading *reading, const char *path, uint64_t limit, struct input *input)
{
    struct diagnostics *diagnostics = reading->callbacks.job->diagnostics;
    if (!input_read(input, path, diagnostics))
        return false;
    const ws_read_options chosen = job_read_options(
        &reading->callbacks,
        (ws_read_options){.name = input->name, .flags = WS_BUNDLE_ENTRIES, .max_decompressed_size = limit});
    return finish_call(&reading->callbacks, ws_extract(input->bytes.data, input->bytes.size, &chosen, visit_entry)) &&
           input_was_steady(input, diagnostics);
}

static enum exit_status list_entries(const struct invocation *invocation, const struct request_lists *lists,
                                     uint64_t limit)
{
    if (lists->inputs.words.count != 1 || lists->outputs.words.count || lists->targets.words.count ||
        option_given(invocation->arguments, UNBUNDLE))
        return USAGE_ERROR(invocation, "--list takes one --input, and no --output, --targets or --unbundle");
    struct text_output text;
    if (!text_output_open(&text, invocation->memory, invocation->diagnostics, NULL, TEXT_PLAIN))
        return EXIT_BAD_INPUT;
    struct reading reading = {{&(struct job){invocation->memory, &text.stream, invocation->diagnostics}}};
    read_entries(&reading, lists->inputs.words.items[0], limit, &(struct input){0});
    return text_output_close(&text) ? EXIT_DONE : EXIT_BAD_INPUT;
}

static enum exit_status unbundle(const struct invocation *invocation, const struct request_lists *lists, uint64_t limit)
{
    const size_t count = lists->targets.words.count;
    if (!count || lists->outputs.words.count != count || lists->inputs.words.count != 1)
        return USAGE_ERROR(invocation, "--unbundle takes one --input, --targets, and an --output for each");
    if (!outputs_differ(invocation->memory, lists->outputs.words.items, count, invocation->diagnostics))
        return EXIT_BAD_USAGE;
    struct wanted_entry *wanted = MEMORY_ARRAY(invocation->memory, struct wanted_entry, count);
    for (size_t i = 0; i < count; i++)
        wanted[i] = (struct wanted_entry){lists->targets.words.items[i], {.memory = invocation->memory}};
    struct reading reading = {{&(struct job){invocation->memory, NULL, invocation->diagnostics}}, wanted, count};
    struct input input;
    if (!read_entries(&reading, lists->inputs.words.items[0], limit, &input))
        return EXIT_BAD_INPUT;
    const bool is_object = ws_identify(input.bytes.data, input.bytes.size) != WS_FILE_BUNDLE;
    for (size_t i = 0; i < count; i++) {
        if (is_for_host(wanted[i].id) && is_object && reading.entry_count)
            return USAGE_ERROR(invocation, "%s is an object for the host, and Wavesmith takes no sections out of one",
                               input.name);
        if (!wanted[i].is_found && !option_given(invocation->arguments, ALLOW_MISSING))
            diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, input.name,
                               "has no entry for %s; --list prints those that it has", wanted[i].id);
    }
    // A file that is no bundle is all the host's.
    for (size_t i = 0; i < count && !invocation->diagnostics->error_count; i++)
        write_output(lists->outputs.words.items[i],
                     is_object && is_for_host(wanted[i].id) ? input.bytes : buffer_slice(&wanted[i].bytes),
                     invocation->diagnostics);
    return EXIT_DONE;
}

static bool has_binary_type(const struct invocation *invocation)
{
    static const char types[][4] = {"o", "bc", "gch", "ast"};
    const char *const type = option_value(invocation->arguments, TYPE);
    for (size_t i = 0; type && i < COUNT_OF(types); i++)
        if (strcmp(type, types[i]) == 0)
            return true;
    return REFUSE_USAGE(invocation, "give --type as o, bc, gch or ast: Wavesmith bundles no text and no archives");
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    if (arguments->operands.count)
        return USAGE_ERROR(invocation, "name '%s' with --input or --output", arguments->operands.items[0]);
    uint64_t limit = 0;
    if (!has_binary_type(invocation) ||
        !option_number(arguments, LIMIT, 1, PTRDIFF_MAX, invocation->diagnostics, &limit))
        return EXIT_BAD_USAGE;
    const struct request_lists lists = {gather(invocation, TARGETS, TARGETS), gather(invocation, INPUT, INPUTS),
                                        gather(invocation, OUTPUT, OUTPUTS)};
    for (size_t i = 0; i < lists.targets.words.count; i++) {
        const char *const id = lists.targets.words.items[i];
        if (!ws_bundle_id_fits(id, id))
            return USAGE_ERROR(invocation, "'%s' is no id of an entry, such as hipv4-amdgcn-amd-amdhsa--gfx942", id);
    }
    if (option_given(arguments, LIST))
        return list_entries(invocation, &lists, limit);
    return option_given(arguments, UNBUNDLE) ? unbundle(invocation, &lists, limit) : make_bundle(invocation, &lists);
}

static void describe_version(const struct invocation *invocation, struct buffer *text)
{
    (void)invocation;
    buffer_append_text(text, "clang-offload-bundler version " LLVM_VERSION "\n");
}

const struct command bundler_command = {
    .name = "bundler",
    .summary = "Make, list and take apart bundles with the options of clang-offload-bundler",
    .operands = "--type=o --targets=IDS --input=FILE... --output=FILE...",
    .options = OPTION_TABLE(options),
    .run = run,
    .describe_version = describe_version,
};
