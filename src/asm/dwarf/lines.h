// The files and rows of the line table, as .file and .loc or -g give them.
#ifndef WAVESMITH_ASM_DWARF_LINES_H
#define WAVESMITH_ASM_DWARF_LINES_H

#include "asm/assemble.h"
#include "asm/symbol.h"

enum { DEBUG_CHECKSUM_SIZE = 16 };

struct debug_file {
    struct slice name; // Its data is NULL for a number that has not been given.
    struct slice source;
    size_t directory; // From 1; 0 is that of the compilation.
    bool has_checksum, has_source;
    char checksum[DEBUG_CHECKSUM_SIZE];
};

enum line_flag { LINE_IS_STATEMENT = 1, LINE_BASIC_BLOCK = 2, LINE_PROLOGUE_END = 4, LINE_EPILOGUE_BEGIN = 8 };

struct line_row {
    struct position position;
    struct asm_symbol *label; // From .loc_label. Such a row only ends a sequence, and the label starts the next.
    uint32_t file, line, discriminator;
    uint16_t column;
    uint8_t isa, flags;
};

struct debug_section {
    VECTOR(struct line_row) rows;
};

struct debug_label {
    const struct asm_symbol *symbol;
    uint32_t file, line;
};

struct line_state {
    unsigned version; // Of DWARF.
    struct slice compilation_directory;
    VECTOR(struct debug_file) files; // By number. File 0 exists from version 5 on.
    struct location last_file;       // Where the highest number was given.
    VECTOR(struct slice) directories;
    struct name_map directory_numbers;
    VECTOR(struct asm_section *) sections; // Those that have rows, in the order of their first rows.
    struct line_row current;               // What the last .loc said.
    bool is_unplaced;                      // That .loc still waits for the next thing that is emitted.

    bool describes_source; // Set by -g, unless the source has .file directives of its own.
    struct name_map file_numbers;
    VECTOR(struct debug_label) labels;
};

// Enters a file into the table under that number.
void debug_set_file(struct assembler *as, size_t number, struct slice directory, struct debug_file file);

// Gives the last .loc its position, if it has none yet. It is called before anything is emitted.
void debug_place_line(struct assembler *as);

// Adds a row at the current position.
void debug_add_row(struct assembler *as, struct line_row row);

// Starts to describe the source's own lines and labels, as -g asks. The next two are called while it does.
void debug_describe_source(struct assembler *as, const struct source_file *file);
void debug_note_instruction(struct assembler *as);
void debug_note_label(struct assembler *as, const struct asm_symbol *symbol);

// These two run after layout. The first writes the compilation unit of -g, which points to the second's table.
void emit_source_description(struct assembler *as, struct asm_symbol *line_table);
void emit_line_table(struct assembler *as, struct asm_symbol *start);

#endif
