// `wavesmith mc`, which stands in for llvm-mc.
#include "asm/byte_text.h"
#include "object/elf_writer.h"
#include "output.h"
#include "products.h"
#include "report.h"
#include "source_options.h"
#include "target_options.h"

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

struct mc_request {
    struct assemble_options assembly;
    struct target target;
    enum file_type file_type;
    const char *output;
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

static bool read_target(const struct invocation *invocation, struct mc_request *request)
{
    for (size_t option = ARCH; option >= TRIPLE; option--) {
        const char *triple = option_value(invocation->arguments, option);
        if (triple && !triple_parse(slice_of(triple), &request->assembly.os_abi)) {
            diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL,
                               "'%s' is not for amdgcn, the only architecture here", triple);
            return false;
        }
    }
    if (!target_from_options(invocation, MCPU, MATTR, &request->target))
        return false;
    request->assembly.attributes = slice_of(joined_attributes(invocation, MATTR));
    // Without -mcpu LLVM takes its oldest processor. A source for HSA can name its own.
    if (!request->target.processor &&
        (request->assembly.os_abi != OS_ABI_HSA || option_given(invocation->arguments, DISASSEMBLE))) {
        struct target_error error;
        target_init(&request->target, &processors[0]);
        if (!target_apply_attributes(&request->target, request->assembly.attributes, &error)) {
            diagnostics_report(invocation->diagnostics, SEVERITY_ERROR, NULL, "%s", error.message);
            return false;
        }
    }
    request->assembly.target = request->target.processor ? &request->target : NULL;
    return true;
}

static bool read_request(const struct invocation *invocation, struct mc_request *request)
{
    const struct arguments *arguments = invocation->arguments;
    struct assemble_options *assembly = &request->assembly;
    uint64_t version = 0;
    uint64_t dwarf_version = 4;
    assembly->limits.errors = UINT64_MAX;
    if (!read_source_options(invocation, assembly) || !read_target(invocation, request) ||
        !read_file_type(invocation, &request->file_type) ||
        !option_number(arguments, CODE_OBJECT_VERSION, CODE_OBJECT_OLDEST, CODE_OBJECT_NEWEST, invocation->diagnostics,
                       &version) ||
        !option_number(arguments, DWARF_VERSION, 2, 5, invocation->diagnostics, &dwarf_version))
        return false;
    assembly->code_object_version = (unsigned)version;
    assembly->dwarf_version = (unsigned)dwarf_version;
    assembly->show_encoding = option_given(arguments, SHOW_ENCODING);
    if (option_given(arguments, COMPILATION_DIRECTORY))
        assembly->debug_directory = option_value(arguments, COMPILATION_DIRECTORY);
    request->output = option_given(arguments, OUTPUT) ? option_value(arguments, OUTPUT) : "-";
    return true;
}

static void write_object(const struct invocation *invocation, const struct object *object, const char *path)
{
    struct image image = {.memory = invocation->memory};
    object_write(object, &image);
    write_image(path, &image, invocation->diagnostics);
}

static enum exit_status run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct mc_request request = {0};
    if (arguments->operands.count > 1)
        return USAGE_ERROR(invocation, "mc takes one input file, and %zu are given", arguments->operands.count);
    if (!read_request(invocation, &request))
        return EXIT_BAD_USAGE;
    struct input input;
    if (!input_read(&input, arguments->operands.count ? arguments->operands.items[0] : "-", invocation->diagnostics))
        return EXIT_BAD_INPUT;

    const struct source_file file = source_file_of(&input);
    struct file_finder finder = {.memory = invocation->memory, .arguments = arguments};
    struct buffer listing = {.memory = invocation->memory};
    struct buffer printed = {.memory = invocation->memory};
    request.assembly.includes = include_reader_of(&finder);
    request.assembly.printed = &printed;
    request.assembly.listing = request.file_type == FILE_TYPE_OBJECT ? NULL : &listing;
    const struct object *object = NULL;
    bool is_done;
    if (option_given(arguments, DISASSEMBLE)) {
        const struct byte_text_options how = {&request.target, request.assembly.show_encoding,
                                              option_given(arguments, HEX)};
        is_done = disassemble_byte_text(&file, &how, &listing, invocation->diagnostics);
    } else {
        is_done = (object = assemble(invocation->memory, &file, &request.assembly, invocation->diagnostics)) != NULL;
    }

    reporter_flush(invocation->diagnostics->context);
    if (printed.size)
        write_output("-", buffer_slice(&printed), invocation->diagnostics);
    // As in LLVM, standard output gets the lines that were good. A file is left as it was.
    if (request.file_type == FILE_TYPE_LISTING && (is_done || strcmp(request.output, "-") == 0))
        write_output(request.output, buffer_slice(&listing), invocation->diagnostics);
    else if (request.file_type == FILE_TYPE_OBJECT && object)
        write_object(invocation, object, request.output);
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
};
