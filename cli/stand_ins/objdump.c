// `wavesmith objdump`, which stands in for llvm-objdump.
#include "commands/binaries.h"
#include "io/text_output.h"
#include "options/target_options.h"
#include "stand_ins/stand_in.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    DISASSEMBLE,
    DISASSEMBLE_ALL,
    SYMBOLS_ONLY,
    RELOCATIONS,
    SYMBOL_TABLE,
    SECTION_HEADERS,
    SECTION,
    SYMBOLIZE,
    ZEROS,
    DEMANGLE,
    NO_RAW,
    NO_ADDRESSES,
    CONTENTS,
    LINES,
    SOURCE,
    START,
    STOP,
    MCPU,
    MATTR,
    TRIPLE,
    JOBS,
    LIMIT,
};

static const struct option options[] = {
    [DISASSEMBLE] = {"-d --disassemble", NULL, "List the executable sections", OPTION_PLAIN},
    [DISASSEMBLE_ALL] = {"-D --disassemble-all", NULL, "List all sections as code", OPTION_PLAIN},
    [SYMBOLS_ONLY] = {"--disassemble-symbols", "NAMES", "List only the code at these symbols", OPTION_PLAIN},
    [RELOCATIONS] = {"-r --reloc", NULL, "Show the relocations", OPTION_PLAIN},
    [SYMBOL_TABLE] = {"-t --syms", NULL, "Show the symbol table", OPTION_PLAIN},
    [SECTION_HEADERS] = {"-h --section-headers --headers", NULL, "Show the sections", OPTION_PLAIN},
    [SECTION] = {"-j --section", "NAME", "Only this section; a number is taken for --jobs", OPTION_JOINED},
    [SYMBOLIZE] = {"--symbolize-operands", NULL, "Make up labels for branch targets", OPTION_PLAIN},
    [ZEROS] = {"-z --disassemble-zeroes", NULL, "Do not skip runs of zeros", OPTION_PLAIN},
    [DEMANGLE] = {"-C --demangle", NULL, "Demangle C++ names", OPTION_PLAIN},
    [NO_RAW] = {"--no-show-raw-insn", NULL, "Does nothing, as in LLVM for these processors", OPTION_PLAIN},
    [NO_ADDRESSES] = {"--no-leading-addr", NULL, "Show labels and relocations without their addresses", OPTION_PLAIN},
    [CONTENTS] = {"-s --full-contents", NULL, "Show the bytes of each section", OPTION_PLAIN},
    [LINES] = {"-l --line-numbers", NULL, "List the code, with its functions, files and lines", OPTION_PLAIN},
    [SOURCE] = {"-S --source", NULL, "List the code, with the text of its source", OPTION_PLAIN},
    [START] = {"--start-address", "ADDRESS", "Only code, symbols and relocations from here on", OPTION_PLAIN},
    [STOP] = {"--stop-address", "ADDRESS", "The same, up to here", OPTION_PLAIN},
    [MCPU] = {"-mcpu", "PROCESSOR", "Decode for this processor; in a container, choose its code", OPTION_PLAIN},
    [MATTR] = MATTR_OPTION,
    [TRIPLE] = {"--triple --arch-name", "NAME", NULL, OPTION_PLAIN},
    [JOBS] = {"--jobs", "N", "Use N threads (default: one for each core)", OPTION_PLAIN},
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

struct listing {
    VECTOR(const char *) sections;
    struct word_list symbols;
    atomic_bool found_a_section;
};

struct one_listing {
    struct job_callbacks callbacks;
    bool lacks_sections;
    struct input source; // The latest that the library asked for.
};

// The path comes from the input, so it must not make us wait on a pipe or a device.
static bool find_source(void *context, const char *path, const char *from, ws_file *file)
{
    (void)from;
    struct input *source = &((struct one_listing *)context)->source;
    input_close(source);
    struct stat kind;
    if (stat(path, &kind) != 0 || !S_ISREG(kind.st_mode) || input_open(source, path) != 0)
        return false;
    *file = (ws_file){path, source->bytes.data, source->bytes.size};
    return true;
}

// LLVM warns of missing sections only if no file has any.
static void hold_back_missing_sections(void *context, const ws_diagnostic *diagnostic)
{
    if (diagnostic->name && strcmp(diagnostic->name, "missing-section") == 0)
        ((struct one_listing *)context)->lacks_sections = true;
    else
        forward_diagnostic(context, diagnostic);
}

static void list_one(void *context, const struct binary *binary, const struct job *job)
{
    struct listing *listing = context;
    const ws_member *member = binary->member;
    struct one_listing one = {{job}};
    ws_read_options chosen = job_read_options(&one.callbacks, binary->options);
    chosen.on_diagnostic = hold_back_missing_sections;
    chosen.on_include = find_source;
    if (member->id.size)
        chosen.target = NULL;
    finish_call(&one.callbacks, ws_dump(member->file.data, member->file.size, &chosen, NULL));
    input_close(&one.source);
    if (!one.lacks_sections)
        listing->found_a_section = true;
}

// Returns the thread count that a -j gave, or 0.
static unsigned read_lists(const struct invocation *invocation, struct listing *listing)
{
    unsigned threads = 0;
    for (size_t i = 0; i < invocation->arguments->options.count; i++) {
        const struct given_option *given = &invocation->arguments->options.items[i];
        const size_t digits = strspn(given->value, "0123456789");
        if (given->option == SECTION && digits && digits < 5 && !given->value[digits] && *given->value != '0')
            threads = (unsigned)strtoul(given->value, NULL, 10);
        else if (given->option == SECTION)
            *VECTOR_PUSH(invocation->memory, listing->sections) = given->value;
        else if (given->option == SYMBOLS_ONLY)
            split_at_commas(invocation->memory, given->value, &listing->symbols);
    }
    return threads;
}

static void warn_of_missing_sections(const struct invocation *invocation, const struct listing *listing)
{
    for (size_t i = 0; i < listing->sections.count && !listing->found_a_section; i++)
        diagnostics_report(invocation->diagnostics, SEVERITY_WARNING, NULL,
                           "section '%s' mentioned in a -j/--section option, but not found in any input file",
                           listing->sections.items[i]);
}

static uint64_t flags_of(const struct arguments *arguments)
{
    static const uint32_t flag_of_option[] = {
        [DISASSEMBLE] = WS_DUMP_CODE,
        [DISASSEMBLE_ALL] = WS_DUMP_ALL_AS_CODE,
        [RELOCATIONS] = WS_DUMP_RELOCATIONS,
        [SYMBOL_TABLE] = WS_DUMP_SYMBOLS,
        [SECTION_HEADERS] = WS_DUMP_SECTIONS,
        [SYMBOLIZE] = WS_DUMP_LABELS,
        [ZEROS] = WS_DUMP_ZEROS,
        [DEMANGLE] = WS_DUMP_DEMANGLED,
        [NO_ADDRESSES] = WS_DUMP_NO_ADDRESSES,
        [CONTENTS] = WS_DUMP_CONTENTS,
        [LINES] = WS_DUMP_LINES,
        [SOURCE] = WS_DUMP_SOURCE,
    };
    uint64_t flags = 0;
    for (size_t option = 0; option < COUNT_OF(flag_of_option); option++)
        flags |= option_given(arguments, option) ? flag_of_option[option] : 0;
    return flags;
}

static bool read_range(const struct invocation *invocation, ws_read_options *chosen)
{
    const struct arguments *arguments = invocation->arguments;
    chosen->stop_address = UINT64_MAX;
    return option_number(arguments, START, 0, UINT64_MAX, invocation->diagnostics, &chosen->start_address) &&
           option_number(arguments, STOP, 0, UINT64_MAX, invocation->diagnostics, &chosen->stop_address) &&
           (chosen->start_address < chosen->stop_address ||
            REFUSE_USAGE(invocation, "start address should be less than stop address"));
}

// Under LLVM's name, a host file is listed for its own code and not for the GPU's.
static bool has_only_gpu_files(const struct invocation *invocation)
{
    for (size_t i = 0; invocation->tool_name && i < invocation->arguments->operands.count; i++) {
        const char *const path = invocation->arguments->operands.items[i];
        const enum file_sort sort = sort_of_file(path);
        if (sort == SORT_HOST_ELF || sort == SORT_OTHER)
            return REFUSE_USAGE(invocation, "%s is no code object; `wavesmith objdump` lists any GPU code in it", path);
    }
    return true;
}

static enum exit_status run_objdump(const struct invocation *invocation)
{
    enum { MANNERS = WS_DUMP_LABELS | WS_DUMP_ZEROS | WS_DUMP_DEMANGLED | WS_DUMP_NO_ADDRESSES };
    struct listing listing = {0};
    struct binary_work work = {invocation, list_one, &listing, .target_overrides = true,
                               .threads = read_lists(invocation, &listing)};
    work.options = (ws_read_options){.flags = flags_of(invocation->arguments),
                                     .attributes = joined_attributes(invocation, MATTR),
                                     .sections = listing.sections.items,
                                     .section_count = listing.sections.count,
                                     .symbols = listing.symbols.words.items,
                                     .symbol_count = listing.symbols.words.count};
    if (!has_only_gpu_files(invocation) || !binary_work_from_options(&work, MCPU, JOBS, LIMIT) ||
        !read_range(invocation, &work.options))
        return EXIT_BAD_USAGE;
    if (!(work.options.flags & ~(uint64_t)MANNERS) && !listing.symbols.words.count)
        return USAGE_ERROR(invocation, "say what to show: -d, -D, -h, -r, -s or -t");

    struct text_output text;
    if (!text_output_open(&text, invocation->memory, invocation->diagnostics, NULL, TEXT_ASSEMBLY))
        return EXIT_BAD_INPUT;
    if (for_each_binary(&work, &text.stream))
        warn_of_missing_sections(invocation, &listing);
    return text_output_close(&text) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command objdump_command = {
    .name = "objdump",
    .summary = "List a code object as llvm-objdump does",
    .operands = "FILE...",
    .options = OPTION_TABLE(options),
    .run = run_objdump,
    .describe_version = describe_llvm_version,
};
