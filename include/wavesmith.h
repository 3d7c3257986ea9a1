/* Wavesmith: an assembler and disassembler for AMD GPUs. docs/library.md is the reference.
 *
 * The library never exits, aborts or prints, and has no mutable global state. Any number of threads may call it, and
 * share whatever they pass as `const`. Pointers must not be NULL unless their description allows it.
 *
 * How it grows: an enumeration may gain values; an options struct gains members at its end, and says its own size; a
 * struct that the library hands out by pointer gains members at its end; every other struct keeps its size.
 */
#ifndef WAVESMITH_H
#define WAVESMITH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WS_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "0.1.0". */
WS_API const char *ws_version(void);

typedef enum ws_status {
    WS_OK = 0,
    WS_BAD_INPUT = 1,    /* The source, bytes or operands are wrong. The error or the diagnostics say how. */
    WS_BAD_ARGUMENT = 2, /* An option or an index is out of range, or unknown to this version. */
    WS_NO_MEMORY = 3     /* An allocation failed. Nothing has leaked. */
} ws_status;

WS_API const char *ws_status_text(ws_status status);

/* Why a call on a target or an instruction failed. Wherever one is asked for, NULL will do. */
typedef struct ws_error {
    size_t column; /* For ws_parse(): in bytes, from 1. Otherwise 0. */
    char message[504];
} ws_error;

/* ---- Targets ---------------------------------------------------------------------------------------------------- */

/* A processor with its modes chosen. */
typedef struct ws_target ws_target;

/* The processors' names, for `index` from 0 until the result is NULL. */
WS_API const char *ws_processor_name(size_t index);

/* `id` is as in -mcpu ("gfx1201", "gfx90a:xnack-"), and `attributes` as in -mattr ("+wavefrontsize64"), or NULL. */
WS_API ws_status ws_target_create(const char *id, const char *attributes, ws_target **target, ws_error *error);
WS_API void ws_target_free(ws_target *target);

WS_API const char *ws_target_id(const ws_target *target);
WS_API unsigned ws_target_wave_size(const ws_target *target);

/* ---- Instructions: nothing here allocates ----------------------------------------------------------------------- */

/* One instruction, with every bit of its encoding. Copy it freely; it refers to its target, which must outlive it.
 * A call that fails to make one leaves it unusable. A call that fails to change one leaves it as it was. */
typedef struct ws_instruction {
    uint64_t opaque[12];
} ws_instruction;

/* Arrays of these sizes hold any instruction's bytes, text, operands and modifiers. */
enum { WS_BYTES_CAPACITY = 32, WS_TEXT_CAPACITY = 1024, WS_OPERANDS_CAPACITY = 32, WS_MODIFIERS_CAPACITY = 32 };

/* Returns the instruction's size, or 0 if the bytes are no instruction or end too soon. */
WS_API size_t ws_decode(const ws_target *target, const void *bytes, size_t size, ws_instruction *instruction);

/* Returns the instruction's size, and writes its bytes if they fit. `bytes` may be NULL if `capacity` is 0. */
WS_API size_t ws_encode(const ws_instruction *instruction, void *bytes, size_t capacity);

/* Reads one instruction, which may have numbers but no symbols. `text` need not end in NUL. */
WS_API ws_status ws_parse(const ws_target *target, const char *text, size_t size, ws_instruction *instruction,
                          ws_error *error);

typedef enum ws_syntax {
    WS_SYNTAX_LLVM = 0, /* What LLVM prints. It may leave out bits that the instruction does not use. */
    WS_SYNTAX_EXACT = 1 /* Text that assembles to the same bytes; a .long directive where no instruction's text does. */
} ws_syntax;

/* As snprintf(): writes at most `capacity` bytes, the last a NUL, and returns the length of the whole text. */
WS_API size_t ws_print(const ws_instruction *instruction, ws_syntax syntax, char *text, size_t capacity);

/* The name without an encoding suffix such as _e32. A dual-issue instruction has two; for any other, the second is
 * NULL. */
WS_API const char *ws_mnemonic(const ws_instruction *instruction);
WS_API const char *ws_second_mnemonic(const ws_instruction *instruction);

typedef enum ws_class {
    WS_CLASS_SALU = 0,
    WS_CLASS_VALU = 1,
    WS_CLASS_MATRIX = 2,
    WS_CLASS_SMEM = 3,
    WS_CLASS_LDS = 4,
    WS_CLASS_BUFFER = 5,
    WS_CLASS_IMAGE = 6,
    WS_CLASS_FLAT = 7,
    WS_CLASS_GLOBAL = 8,
    WS_CLASS_SCRATCH = 9,
    WS_CLASS_TENSOR = 10,
    WS_CLASS_EXPORT = 11,
    WS_CLASS_BRANCH = 12,
    WS_CLASS_WAIT = 13,
    WS_CLASS_CONTROL = 14
} ws_class;

WS_API ws_class ws_instruction_class(const ws_instruction *instruction);

/* "salu", "valu" ...; NULL past the last class. */
WS_API const char *ws_class_name(ws_class instruction_class);

enum ws_trait {
    WS_TRAIT_JUMPS = 1 << 0,       /* May go on somewhere else than at the next instruction ... */
    WS_TRAIT_CONDITIONAL = 1 << 1, /* ... but need not; */
    WS_TRAIT_CALL = 1 << 2,        /* ... and writes the return address; */
    WS_TRAIT_INDIRECT = 1 << 3,    /* ... at an address in registers. */
    WS_TRAIT_ENDS_PROGRAM = 1 << 4,
    WS_TRAIT_LOADS = 1 << 5,
    WS_TRAIT_STORES = 1 << 6,
    WS_TRAIT_ATOMIC = 1 << 7
};

/* A set of enum ws_trait. */
WS_API uint64_t ws_instruction_traits(const ws_instruction *instruction);

/* If the instruction, placed at `address`, has a PC-relative target, gives the target's address. */
WS_API bool ws_branch_target(const ws_instruction *instruction, uint64_t address, uint64_t *target_address);

typedef enum ws_operand_kind {
    WS_OPERAND_VGPR = 0,
    WS_OPERAND_AGPR = 1,
    WS_OPERAND_SGPR = 2,
    WS_OPERAND_TTMP = 3,
    WS_OPERAND_SPECIAL = 4,   /* `index` is a ws_special_register. A pair such as vcc is its low half with `count` 2. */
    WS_OPERAND_CONSTANT = 5,  /* An inline constant. */
    WS_OPERAND_LITERAL = 6,   /* A constant that follows the instruction. */
    WS_OPERAND_IMMEDIATE = 7, /* A number in a field of its own: an offset, a wait count, a message ... */
    WS_OPERAND_BRANCH = 8,    /* `value` is the distance in bytes from the end of the instruction. */
    WS_OPERAND_OFF = 9
} ws_operand_kind;

typedef enum ws_special_register {
    WS_VCC_LO = 0,
    WS_VCC_HI = 1,
    WS_EXEC_LO = 2,
    WS_EXEC_HI = 3,
    WS_M0 = 4,
    WS_NULL = 5,
    WS_SCC = 6,
    WS_FLAT_SCRATCH_LO = 7,
    WS_FLAT_SCRATCH_HI = 8,
    WS_XNACK_MASK_LO = 9,
    WS_XNACK_MASK_HI = 10,
    WS_TBA_LO = 11,
    WS_TBA_HI = 12,
    WS_TMA_LO = 13,
    WS_TMA_HI = 14,
    WS_VCCZ = 15,
    WS_EXECZ = 16,
    WS_LDS_DIRECT = 17,
    WS_SHARED_BASE = 18,
    WS_SHARED_LIMIT = 19,
    WS_PRIVATE_BASE = 20,
    WS_PRIVATE_LIMIT = 21,
    WS_POPS_EXITING_WAVE_ID = 22,
    WS_FLAT_SCRATCH_BASE_LO = 23,
    WS_FLAT_SCRATCH_BASE_HI = 24
} ws_special_register;

enum ws_operand_flag {
    WS_READ = 1 << 0,
    WS_WRITTEN = 1 << 1,
    WS_IMPLICIT = 1 << 2, /* Not in the text. */
    WS_NEG = 1 << 3,
    WS_ABS = 1 << 4,
    WS_SEXT = 1 << 5,
    WS_LOW_HALF = 1 << 6, /* v1.l */
    WS_HIGH_HALF = 1 << 7,
    WS_SECOND_ISSUE = 1 << 8 /* Of the second half of a dual-issue instruction. */
};

/* To make one, zero it first. ws_build() and ws_set_operand() do not read `name`, `type`, WS_READ and WS_WRITTEN. */
typedef struct ws_operand {
    ws_operand_kind kind;
    uint32_t flags;   /* A set of enum ws_operand_flag. */
    uint32_t index;   /* The first register. */
    uint32_t count;   /* Of 32-bit registers. */
    int64_t value;    /* Of a constant, literal, immediate or branch. A floating-point value is given as its bits. */
    const char *name; /* "vdst", "src0", "vaddr" ... */
    const char *type; /* "f32", "i16", "b64" ... */
    uint64_t reserved[3];
} ws_operand;

typedef struct ws_modifier {
    const char *name; /* "offset", "glc", "clamp" ... */
    int64_t value;
} ws_modifier;

/* Both return how many there are, and write at most `capacity`. Operands come in the order of the text, and then the
 * implicit ones. Every modifier that the instruction's form has is listed, set or not. */
WS_API size_t ws_operands(const ws_instruction *instruction, ws_operand *operands, size_t capacity);
WS_API size_t ws_modifiers(const ws_instruction *instruction, ws_modifier *modifiers, size_t capacity);

/* Makes an instruction by the assembler's rules: the shortest form that takes the operands, unless `mnemonic` has a
 * suffix such as _e64. A dual-issue instruction is named "FIRST :: SECOND". Implicit operands are passed over. */
WS_API ws_status ws_build(const ws_target *target, const char *mnemonic, const ws_operand *operands,
                          size_t operand_count, const ws_modifier *modifiers, size_t modifier_count,
                          ws_instruction *instruction, ws_error *error);

/* Both keep the instruction's form if it takes the change, and otherwise choose as ws_build() does, so its size may
 * change. `index` counts as in ws_operands(). */
WS_API ws_status ws_set_operand(ws_instruction *instruction, size_t index, const ws_operand *operand, ws_error *error);
WS_API ws_status ws_set_modifier(ws_instruction *instruction, const char *name, int64_t value, ws_error *error);

#ifdef __cplusplus
}
#endif

#endif
