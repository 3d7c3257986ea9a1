// Listings of an AMDGPU ELF file, with the text of llvm-objdump. The tables of sections, symbols and relocations come
// first. For the code, the symbols are sorted into labels, each section is cut into spans at its labels, and runs of
// spans are decoded and printed as parallel jobs, one instruction after another with no regard to control flow.
#ifndef WAVESMITH_DIS_OBJDUMP_DUMP_H
#define WAVESMITH_DIS_OBJDUMP_DUMP_H

#include "base/parallel.h"
#include "object/elf/reader.h"

struct name_list {
    const struct slice *names;
    size_t count;
};

// `read` gives a text that lasts as long as the job's memory, or returns false. It may be NULL.
struct source_reader {
    bool (*read)(void *context, const char *path, struct slice *text);
    void *context;
};

struct dump_options {
    bool section_headers, symbols, relocations, contents, code;
    bool line_numbers, source_text; // Comments from the debug information.
    struct source_reader sources;
    uint64_t start_address, stop_address; // The stop is UINT64_MAX if there is none.
    bool all_sections;                    // Reads every section as code.
    bool symbolize_operands;              // Makes up labels for branch targets.
    bool show_zeros;                      // Does not skip runs of zeros.
    bool demangle;
    bool hides_addresses;          // Of labels and relocations.
    struct name_list sections;     // If not empty, only these.
    struct name_list code_symbols; // If not empty, only the code at these.
    const struct target *target;   // In place of the file's; may be NULL.
    struct slice attributes;       // As in -mattr.
};

// Returns false if it reported an error.
bool dump_file(const struct job *job, const struct elf_file *elf, const struct dump_options *options);

#endif
