// `wavesmith mc`, which stands in for llvm-mc.
#include "io/output.h"
#include "io/report.h"
#include "io/sources.h"
#include "options/source_options.h"
#include "options/target_options.h"
#include "stand_ins/stand_in.h"

enum {
    TRIPLE = SOURCE_OPTION_COUNT,
    ARCH,
    MCPU,
    MATTR,
    OUTPUT,
    FILETYPE,
    SHOW_ENCODING,
    ASSEMBLE,
    DISASSEMBLE,
    HEX,
    CODE_OBJECT_VERSION,
    DWARF_VERSION,
    COMPILATION_DIRECTORY,
};

static const struct option options[] = {
    SOURCE_OPTIONS,
    [TRIPLE] = {"-triple", "TRIPLE", "amdgcn (the default), amdgcn-amd-amdhsa, amdgcn--amdpal or amdgcn--mesa3d",
                OPTION_PLAIN},
    [ARCH] = {"-arch", "amdgcn", NULL, OPTION_PLAIN},
    [MCPU] = MCPU_OPTION,
    [MATTR] = MATTR_OPTION,
    [OUTPUT] = {"-o", "FILE", "Write to FILE (default: standard output)", OPTION_PLAIN},
    [FILETYPE] = {"-filetype", "asm|obj|null", "Write a listing (the default), an object, or nothing", OPTION_PLAIN},
    [SHOW_ENCODING] = {"-show-encoding", NULL, "Show each instruction's bytes in the listing", OPTION_PLAIN},
    [ASSEMBLE] = {"-assemble", NULL, NULL, OPTION_PLAIN},
    [DISASSEMBLE] = {"-disassemble", NULL, "Read bytes written as 0x00,0x00,0x81,0xbf and list their instructions",
                     OPTION_PLAIN},
    [HEX] = {"-hex", NULL, "With -disassemble, read bytes written as 000081bf", OPTION_PLAIN},
    [CODE_OBJECT_VERSION] = {"--amdhsa-code-object-version", "N",
                             "The code object version, unless the source names one", OPTION_PLAIN},
    [DWARF_VERSION] = {"-dwarf-version", "N", "The DWARF version, 2 to 5 (default: 4)", OPTION_PLAIN},
    [COMPILATION_DIRECTORY] = {"-fdebug-compilation-dir", "DIRECTORY", "Record this in place of the working directory",
                               OPTION_PLAIN},
};

enum file_type { FILE_TYPE_LISTING, FILE_TYPE_OBJECT, FILE_TYPE_NOTHING };

struct mc_run {
    struct sources sources;
    struct output output;
    bool keeps_good_lines; // As in LLVM, standard output gets them even after errors. A file is left as it was.
    bool writes;
};

static bool read_file_type(const struct invocation *invocation, enum file_type *out)
{
    static const char names[][5] = {"asm", "obj", "null"};
    const char *name = option_value(invocation->arguments, FILETYPE);
    for (*out = FILE_TYPE_LISTING; *out <= FILE_TYPE_NOTHING; ++*out)
        if (!name || strcmp(name, names[*out]) == 0)
            return true;
    diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "-filetype takes asm, obj or null, not '%s'",
                       name);
    return false;
}

static bool read_target(const struct invocation *invocation, ws_assemble_options *chosen)
{
    if (invocation->tool_name && !option_given(invocation->arguments, TRIPLE) &&
        !option_given(invocation->arguments, ARCH))
        return REFUSE_USAGE(invocation, "without -triple=amdgcn this is work for the host");
    for (size_t option = ARCH; option >= TRIPLE; option--) {
        const char *triple = option_value(invocation->arguments, option);
        if (triple && !(chosen->triple = ws_triple_name(triple)))
            return REFUSE_USAGE(invocation, "'%s' is not for amdgcn, the only architecture here", triple);
    }
    if (!target_for_triple(invocation, option_value(invocation->arguments, TRIPLE), MCPU, MATTR, &chosen->target))
        return false;
    chosen->attributes = joined_attributes(invocation, MATTR);
    // Without -mcpu LLVM takes its oldest processor. A source for HSA can name its own.
    if (chosen->target ||
        (strcmp(chosen->triple, HSA_TRIPLE) == 0 && !option_given(invocation->arguments, DISASSEMBLE)))
        return true;
    chosen->target = make_target(invocation, ws_processor_name(0), chosen->attributes);
    return chosen->target != NULL;
}

static bool read_options(const struct invocation *invocation, ws_assemble_options *chosen, enum file_type *file_type)
{
    const struct arguments *arguments = invocation->arguments;
    *chosen = (ws_assemble_options){
        .flags = WS_LIKE_LLVM | WS_NO_NAMED_WARNINGS, .max_errors = UINT64_MAX, .triple = "amdgcn", .dwarf_version = 4};
    if (!read_source_options(invocation, chosen) || !read_target(invocation, chosen) ||
        !read_file_type(invocation, file_type) || !read_code_object_version(invocation, CODE_OBJECT_VERSION, chosen) ||
        !read_debug_options(invocation, DWARF_VERSION, COMPILATION_DIRECTORY, chosen))
        return false;
    chosen->flags |= option_given(arguments, SHOW_ENCODING) ? WS_LIST_ENCODINGS : 0;
    if (option_given(arguments, DISASSEMBLE)) {
        chosen->flags |= option_given(arguments, HEX) ? WS_LIST_HEX : WS_LIST_BYTES;
        *file_type = *file_type == FILE_TYPE_OBJECT ? FILE_TYPE_NOTHING : *file_type;
    }
    chosen->output = *file_type == FILE_TYPE_OBJECT ? WS_OUTPUT_RELOCATABLE : WS_OUTPUT_LISTING;
    return true;
}

// Diagnostics come first, in case both go to one file.
static bool print(void *context, const char *data, size_t size)
{
    struct diagnostics *diagnostics = context;
    reporter_flush(diagnostics->context);
    return write_output("-", (struct slice){data, size}, diagnostics);
}

static bool write_result(void *context, const void *data, size_t size)
{
    struct mc_run *mc = context;
    const struct diagnostics *diagnostics = mc->output.diagnostics;
    reporter_flush(diagnostics->context);
    if (mc->writes && (mc->keeps_good_lines || !diagnostics->error_count))
        output_write(&mc->output, (struct slice){data, size});
    return !mc->output.error;
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    ws_assemble_options chosen;
    enum file_type file_type;
    if (arguments->operands.count > 1)
        return USAGE_ERROR(invocation, "mc takes one input file, and %zu are given", arguments->operands.count);
    if (!read_options(invocation, &chosen, &file_type))
        return EXIT_BAD_USAGE;
    struct input input;
    if (!input_read(&input, arguments->operands.count ? arguments->operands.items[0] : "-", invocation->diagnostics))
        return EXIT_BAD_INPUT;

    const char *const path = option_given(arguments, OUTPUT) ? option_value(arguments, OUTPUT) : "-";
    struct stream printed = {.sink = {print, invocation->diagnostics}};
    const struct job job = {invocation->memory, &printed, invocation->diagnostics};
    struct mc_run mc = {.sources = {{&job}, arguments, &input, 1},
                        .keeps_good_lines = strcmp(path, "-") == 0,
                        .writes = file_type != FILE_TYPE_NOTHING};
    output_plan(&mc.output, path, invocation->diagnostics);
    chosen = options_for_sources(&mc.sources, chosen);
    chosen.name = input.name;
    chosen.on_write = write_result;
    bool is_done = finish_call(&mc.sources.callbacks, ws_assemble(input.bytes.data, input.bytes.size, &chosen, NULL));
    is_done &= sources_were_steady(&mc.sources);
    if (mc.writes && (is_done || mc.output.error))
        output_commit(&mc.output);
    else
        output_discard(&mc.output);
    return is_done ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command mc_command = {
    .name = "mc",
    .summary = "Assemble or disassemble with the options and the output of llvm-mc",
    .operands = "[FILE]",
    .description =
        "Without FILE, or with -, it reads standard input. The named warnings are off unless -Wall is given.\n",
    .options = OPTION_TABLE(options),
    .run = run,
    .describe_version = describe_llvm_version,
};
