// What debuggers are told: DWARF line tables from .file and .loc or from -g, and frame tables from .cfi directives.
// The directives only take notes; the sections are written after layout, when distances are known.
#ifndef WAVESMITH_ASM_DWARF_DWARF_H
#define WAVESMITH_ASM_DWARF_DWARF_H

#include "asm/assembler.h"

enum { DEBUG_CHECKSUM_SIZE = 16, DEBUG_ADDRESS_SIZE = 8, DEBUG_OFFSET_SIZE = 4, DEBUG_CODE_UNIT = 4 };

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

// Call frame instructions that apply from a position on.
struct frame_step {
    struct position position;
    size_t end;               // In debug_state.frame_program; they start where those of the step before end.
    struct asm_symbol *label; // What .cfi_label defines at this step's place in the table, or NULL.
};

// The address of a personality routine or of a language-specific data area.
struct frame_pointer {
    struct asm_symbol *symbol; // NULL if the frame has none.
    uint8_t encoding;          // DW_EH_PE_*
};

enum { POINTER_FORMAT = 0x0f, POINTER_RELATIVE = 0x10, POINTER_INDIRECT = 0x80, POINTER_OMITTED = 0xff };

struct frame {
    struct position start, end; // The end has no fragment while the frame is open.
    size_t first_step, step_count;
    int64_t cfa_offset;
    uint64_t return_column;
    struct frame_pointer personality, lsda;
    bool has_return_column, is_simple, is_signal;
    struct location location;
};

struct debug_state {
    unsigned version;
    struct slice compilation_directory;
    VECTOR(struct debug_file) files; // By number. File 0 exists from version 5 on.
    struct location last_file;       // Where the highest number was given.
    VECTOR(struct slice) directories;
    struct name_map directory_numbers;
    struct line_row current;
    VECTOR(struct asm_section *) sections; // Those with rows, in the order of their first.

    bool describes_source; // -g, unless the source has .file directives of its own.
    struct name_map file_numbers;
    VECTOR(struct debug_label) labels;

    VECTOR(struct frame) frames;
    VECTOR(struct frame_step) frame_steps;
    struct buffer frame_program;
    VECTOR(int64_t) operands; // Of the directive that is being read.
    bool wants_eh_frame, wants_debug_frame;
};

// lines.c
struct debug_state *debug_state(struct assembler *as);
void debug_set_file(struct assembler *as, size_t number, struct slice directory, struct debug_file file);
// Gives the last .loc its position, if it has none yet. Called before anything is emitted.
void debug_place_line(struct assembler *as);
void debug_add_row(struct assembler *as, struct line_row row);

// source_unit.c
void debug_describe_source(struct assembler *as, const struct source_file *file);
void debug_note_instruction(struct assembler *as);
void debug_note_label(struct assembler *as, const struct asm_symbol *symbol);
void emit_source_description(struct assembler *as, struct asm_symbol *line_table);

// line_table.c
void emit_line_table(struct assembler *as, struct asm_symbol *start);

// frames.c
// The open frame. If there is none in this section, it reports that and gives NULL.
struct frame *require_frame(struct assembler *as);
// Reads a DWARF register, by its number or its name.
bool read_frame_register(struct assembler *as, int64_t *out);
void append_leb(struct buffer *out, int64_t value, bool is_signed);
// Makes what has been added to frame_program since the last step a step at the current position.
void end_frame_step(struct assembler *as, struct frame *frame);
// Lists the current directive with these operands.
void list_frame_directive(struct assembler *as, const int64_t *operands, size_t count);

// frame_table.c
// The size of a pointer in that encoding, or 0 if there is no such encoding.
unsigned frame_pointer_size(int64_t encoding);
void emit_frame_tables(struct assembler *as);

// output.c
void emit_debug_sections(struct assembler *as);
void enter_debug_section(struct assembler *as, const char *name, uint64_t flags);
// Emits the 4-byte length of what follows, up to the place where end_length() is called with the result.
struct asm_symbol *begin_length(struct assembler *as);
void end_length(struct assembler *as, struct asm_symbol *end);
// Defines the symbol of a .cfi_label or a .loc_label here.
void define_table_label(struct assembler *as, struct asm_symbol *label);
void emit_address(struct assembler *as, struct asm_symbol *symbol, uint64_t offset, unsigned size);
void emit_terminated(struct assembler *as, struct slice text);
#define EMIT_BYTES(as, ...) asm_emit_bytes((as), (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

#endif
