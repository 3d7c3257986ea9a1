// wavesmith objdump: a stand-in for llvm-objdump.
#include "commands/binaries.h"
#include "io/text_output.h"
#include "options/target_options.h"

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
    [MCPU] = {"-mcpu", "PROCESSOR", "Decode for this processor; in a container, choose its code", OPTION_PLAIN},
    [MATTR] = MATTR_OPTION,
    [TRIPLE] = {"--triple --arch-name", "NAME", NULL, OPTION_PLAIN},
    [JOBS] = {"--jobs", "N", "Use N threads (default: one for each core)", OPTION_PLAIN},
    [LIMIT] = DECOMPRESSED_LIMIT_OPTION,
};

struct listing {
    VECTOR(const char *) sections;
    VECTOR(const char *) symbols;
    atomic_bool found_a_section;
};

struct one_listing {
    struct job_callbacks callbacks;
    bool lacks_sections;
};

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
    if (member->id.size)
        chosen.target = NULL;
    finish_call(&one.callbacks, ws_dump(member->file.data, member->file.size, &chosen, NULL));
    if (!one.lacks_sections)
        listing->found_a_section = true;
}

static void split_names(struct memory *memory, struct listing *listing, const char *list)
{
    while (*list) {
        const size_t size = strcspn(list, ",");
        if (size)
            *VECTOR_PUSH(memory, listing->symbols) = slice_copy(memory, (struct slice){list, size});
        list += size + (list[size] == ',');
    }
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
            split_names(invocation->memory, listing, given->value);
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
    static const uint16_t flag_of_option[] = {
        [DISASSEMBLE] = WS_DUMP_CODE,
        [DISASSEMBLE_ALL] = WS_DUMP_ALL_AS_CODE,
        [RELOCATIONS] = WS_DUMP_RELOCATIONS,
        [SYMBOL_TABLE] = WS_DUMP_SYMBOLS,
        [SECTION_HEADERS] = WS_DUMP_SECTIONS,
        [SYMBOLIZE] = WS_DUMP_LABELS,
        [ZEROS] = WS_DUMP_ZEROS,
        [DEMANGLE] = WS_DUMP_DEMANGLED,
        [NO_ADDRESSES] = WS_DUMP_NO_ADDRESSES,
    };
    uint64_t flags = 0;
    for (size_t option = 0; option < COUNT_OF(flag_of_option); option++)
        flags |= option_given(arguments, option) ? flag_of_option[option] : 0;
    return flags;
}

static enum exit_status run_objdump(const struct invocation *invocation)
{
    enum { CONTENTS = WS_DUMP_CODE | WS_DUMP_ALL_AS_CODE | WS_DUMP_SECTIONS | WS_DUMP_SYMBOLS | WS_DUMP_RELOCATIONS };
    struct listing listing = {0};
    struct binary_work work = {invocation, list_one, &listing, .target_overrides = true,
                               .threads = read_lists(invocation, &listing)};
    work.options = (ws_read_options){.flags = flags_of(invocation->arguments),
                                     .attributes = joined_attributes(invocation, MATTR),
                                     .sections = listing.sections.items,
                                     .section_count = listing.sections.count,
                                     .symbols = listing.symbols.items,
                                     .symbol_count = listing.symbols.count};
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT))
        return EXIT_BAD_USAGE;
    if (!(work.options.flags & CONTENTS) && !listing.symbols.count)
        return USAGE_ERROR(invocation, "say what to show: -d, -D, -h, -r or -t");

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
};
