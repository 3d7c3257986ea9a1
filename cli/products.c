#include "products.h"

#include "asm/build_bundle.h"
#include "base/parallel.h"
#include "base/scan.h"
#include "output.h"

bool read_product_options(const struct invocation *invocation, bool reads_triple, struct production *production)
{
    const struct arguments *arguments = invocation->arguments;
    struct assemble_options *assemble = &production->build.assemble;
    uint64_t version = 0;
    if (!read_source_options(invocation, assemble) ||
        !option_number(arguments, PRODUCT_VERSION, CODE_OBJECT_OLDEST, CODE_OBJECT_NEWEST, invocation->diagnostics,
                       &version))
        return false;
    assemble->code_object_version = (unsigned)version;
    assemble->os_abi = OS_ABI_HSA;
    if (option_given(arguments, PRODUCT_RELOCATABLE))
        production->build.kind = OUTPUT_RELOCATABLE;
    const char *triple = option_value(arguments, PRODUCT_TRIPLE);
    if (triple && reads_triple && !triple_parse(slice_of(triple), &assemble->os_abi))
        return REFUSE_USAGE(invocation, "the triple '%s' is not for amdgcn, the only architecture here", triple);
    return arguments->operands.count || REFUSE_USAGE(invocation, "no input files");
}

static bool read_hex_id(struct memory *memory, const char *digits, struct link_options *options)
{
    struct buffer bytes = {.memory = memory};
    for (; hex_digit_value(digits[0]) < 16 && hex_digit_value(digits[1]) < 16; digits += 2)
        buffer_append_char(&bytes, (char)(hex_digit_value(digits[0]) << 4 | hex_digit_value(digits[1])));
    options->build_id = bytes.data;
    options->build_id_size = bytes.size;
    return bytes.size && !*digits;
}

bool read_build_id(const struct invocation *invocation, const char *kind, struct link_options *options)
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

void plan_one_product(const struct invocation *invocation, const char *output, struct production *production)
{
    *VECTOR_PUSH(invocation->memory, production->products) =
        (struct product){invocation->arguments->operands.items, invocation->arguments->operands.count, output};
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

bool plan_separate_products(const struct invocation *invocation, const char *directory, const char *suffix,
                            struct production *production)
{
    const struct arguments *arguments = invocation->arguments;
    if (arguments->operands.count > 1 && option_given(arguments, PRODUCT_DEPENDENCY_FILE))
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
        *VECTOR_PUSH(invocation->memory, production->products) = (struct product){input, 1, output};
    }
    return true;
}

bool write_image(const char *path, const struct image *image, struct diagnostics *diagnostics)
{
    // Small pieces are gathered, to save system calls. The room is taken first: an open output must not be unwound.
    struct stream stream = {.text.memory = image->memory};
    buffer_reserve(&stream.text, image->size < STREAM_WRITE_SIZE ? image->size : 2 * STREAM_WRITE_SIZE);
    struct output output;
    if (!output_open(&output, path, diagnostics))
        return false;
    stream.sink = output_sink(&output);
    for (size_t i = 0; i < image->pieces.count; i++) {
        if (image->pieces.items[i].size >= STREAM_WRITE_SIZE)
            stream_write(&stream, image->pieces.items[i]);
        else
            buffer_append_slice(&stream.text, image->pieces.items[i]);
        stream_flush_if_full(&stream);
    }
    stream_flush(&stream);
    return output_commit(&output);
}

static void append_make_name(struct buffer *rule, const char *name)
{
    for (; *name; name++) {
        if (strchr(" \t#$", *name))
            buffer_append_char(rule, *name == '$' ? '$' : '\\');
        buffer_append_char(rule, *name);
    }
}

static bool write_dependencies(const struct product *product, const struct file_finder *finder, const struct job *job)
{
    const struct arguments *arguments = finder->arguments;
    const char *path = option_value(arguments, PRODUCT_DEPENDENCY_FILE);
    const char *target = option_value(arguments, PRODUCT_DEPENDENCY_TARGET);
    if (!path && !option_given(arguments, PRODUCT_DEPENDENCIES))
        return true;
    struct buffer beside = {.memory = job->memory};
    buffer_printf(&beside, "%.*s.d", SLICE_ARGS(without_suffix(product->output)));
    struct buffer rule = {.memory = job->memory};
    append_make_name(&rule, target ? target : product->output);
    buffer_append_char(&rule, ':');
    for (size_t i = 0; i < product->input_count + finder->files.count; i++) {
        const char *name =
            i < product->input_count ? product->inputs[i] : finder->files.items[i - product->input_count]->name;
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
    const struct production *production;
};

static void make_product(void *context, size_t index, const struct job *job)
{
    const struct factory *factory = context;
    const struct product *product = &factory->production->products.items[index];
    struct input *inputs = MEMORY_ARRAY(job->memory, struct input, product->input_count);
    struct source_file *files = MEMORY_ARRAY(job->memory, struct source_file, product->input_count);
    bool all_read = true;
    for (size_t i = 0; i < product->input_count; i++) {
        all_read &= input_read(&inputs[i], product->inputs[i], job->diagnostics);
        files[i] = source_file_of(&inputs[i]);
    }
    struct file_finder finder = {.memory = job->memory, .arguments = factory->arguments};
    struct build_options options = factory->production->build;
    options.assemble.includes = include_reader_of(&finder);
    options.assemble.printed = &job->out->text;
    struct image image = {.memory = job->memory};
    if (all_read &&
        (factory->production->makes_bundles ? build_bundle : build_output)(files, product->input_count, &options,
                                                                           job->diagnostics, &image) &&
        write_dependencies(product, &finder, job))
        write_image(product->output, &image, job->diagnostics);
    // A process may map only so many files, and one run can have tens of thousands of products.
    for (size_t i = 0; i < product->input_count; i++)
        input_close(&inputs[i]);
    for (size_t i = 0; i < finder.files.count; i++)
        input_close(finder.files.items[i]);
}

static bool print(void *diagnostics, const char *data, size_t size)
{
    return write_output("-", (struct slice){data, size}, diagnostics);
}

void make_products(const struct invocation *invocation, const struct production *production)
{
    struct stream printed = {.text.memory = invocation->memory, .sink = {print, invocation->diagnostics}};
    const struct job parent = {invocation->memory, &printed, invocation->diagnostics, production->threads};
    run_jobs(&parent, production->products.count, make_product, &(struct factory){invocation->arguments, production});
    stream_flush(&printed);
}
