// The frames that the .cfi directives describe: one for each function, with the steps at which its rules change.
#ifndef WAVESMITH_ASM_DWARF_FRAMES_H
#define WAVESMITH_ASM_DWARF_FRAMES_H

#include "asm/symbol.h"

// Call frame instructions that apply from a position on.
struct frame_step {
    struct position position;
    size_t end;               // In frame_state.program; they start where those of the step before end.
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

struct frame_state {
    VECTOR(struct frame) all;
    VECTOR(struct frame_step) steps;
    struct buffer program;    // The call frame instructions of all steps, without the advances between them.
    VECTOR(int64_t) operands; // Those of the directive that is being read.
    bool wants_eh_frame, wants_debug_frame;
};

// Gives the open frame. If there is none in this section, it reports that and gives NULL.
struct frame *require_frame(struct assembler *as);

// Reads a DWARF register, by its number or its name.
bool read_frame_register(struct assembler *as, int64_t *out);

void append_leb(struct buffer *program, int64_t value, bool is_signed);

// Makes a step at the current position out of what has been added to the program since the last one.
void end_frame_step(struct assembler *as, struct frame *frame);

// Lists the current directive with these operands, and leaves the line open.
void list_frame_directive(struct assembler *as, const int64_t *operands, size_t count);

// The size of a pointer in that encoding, or 0 if there is no such encoding.
unsigned frame_pointer_size(int64_t encoding);

// Writes .eh_frame and .debug_frame. It runs after layout.
void emit_frame_tables(struct assembler *as);

#endif
