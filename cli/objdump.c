// wavesmith objdump: a stand-in for llvm-objdump.
#include "binaries.h"
#include "dis/dump.h"
#include "target_options.h"
#include "text_output.h"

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
    struct dump_options options;
    VECTOR(struct slice) sections;
    VECTOR(struct slice) symbols;
    atomic_bool *section_is_found;
};

static void list_one(void *context, const struct binary *binary, const struct job *job)
{
    const struct listing *listing = context;
    struct elf_file elf;
    if (!elf_open(&elf, job->memory, job->diagnostics, binary->name, binary->member->bytes))
        return;
    for (size_t i = 0; i < listing->sections.count; i++)
        if (elf_section_named(&elf, listing->sections.items[i].data))
            listing->section_is_found[i] = true;
    struct dump_options chosen = listing->options;
    if (binary->member->id.size)
        chosen.target = NULL;
    dump_file(job, &elf, &chosen);
}

static void split_names(struct memory *memory, struct listing *listing, const char *list)
{
    while (*list) {
        const size_t size = strcspn(list, ",");
        if (size)
            *VECTOR_PUSH(memory, listing->symbols) = (struct slice){list, size};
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
            *VECTOR_PUSH(invocation->memory, listing->sections) = slice_of(given->value);
        else if (given->option == SYMBOLS_ONLY)
            split_names(invocation->memory, listing, given->value);
    }
    listing->section_is_found = MEMORY_ARRAY(invocation->memory, atomic_bool, listing->sections.count);
    return threads;
}

static void warn_of_missing_sections(const struct invocation *invocation, const struct listing *listing)
{
    for (size_t i = 0; i < listing->sections.count; i++)
        if (listing->section_is_found[i])
            return;
    for (size_t i = 0; i < listing->sections.count; i++)
        diagnostics_report(invocation->diagnostics, SEVERITY_WARNING, NULL,
                           "section '%s' mentioned in a -j/--section option, but not found in any input file",
                           listing->sections.items[i].data);
}

static enum exit_status run_objdump(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    struct listing listing = {0};
    struct binary_work work = {invocation,
                               list_one,
                               &listing,
                               .selection.code_objects_only = true,
                               .target_overrides = true,
                               .threads = read_lists(invocation, &listing)};
    if (!binary_work_from_options(&work, MCPU, JOBS, LIMIT))
        return EXIT_BAD_USAGE;
    listing.options = (struct dump_options){
        .section_headers = option_given(arguments, SECTION_HEADERS),
        .symbols = option_given(arguments, SYMBOL_TABLE),
        .relocations = option_given(arguments, RELOCATIONS),
        .code =
            option_given(arguments, DISASSEMBLE) || option_given(arguments, DISASSEMBLE_ALL) || listing.symbols.count,
        .all_sections = option_given(arguments, DISASSEMBLE_ALL),
        .symbolize_operands = option_given(arguments, SYMBOLIZE),
        .show_zeros = option_given(arguments, ZEROS),
        .demangle = option_given(arguments, DEMANGLE),
        .hides_addresses = option_given(arguments, NO_ADDRESSES),
        .sections = {listing.sections.items, listing.sections.count},
        .code_symbols = {listing.symbols.items, listing.symbols.count},
        .target = work.selection.target,
        .attributes = slice_of(joined_attributes(invocation, MATTR)),
    };
    const struct dump_options *asked = &listing.options;
    if (!asked->section_headers && !asked->symbols && !asked->relocations && !asked->code)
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
