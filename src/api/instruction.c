// Instructions to and from bytes and text, and what can be asked of one as a whole.
#include "api/handles.h"
#include "base/digits.h"
#include "base/scan.h"
#include "isa/generated_tables.h"
#include "syntax/parse.h"
#include "syntax/print.h"

_Static_assert((int)INSTRUCTION_MAX_SIZE <= WS_BYTES_CAPACITY && (int)PRINT_CAPACITY < WS_TEXT_CAPACITY,
               "callers' arrays have these sizes");

enum { LONGEST_TEXT = 4096 };

// The public numbers are fixed for good, while the description's may move.
const uint8_t public_classes[INSTRUCTION_CLASS_COUNT] = {
    [INSTRUCTION_CLASS_SALU] = WS_CLASS_SALU,       [INSTRUCTION_CLASS_VALU] = WS_CLASS_VALU,
    [INSTRUCTION_CLASS_MATRIX] = WS_CLASS_MATRIX,   [INSTRUCTION_CLASS_SMEM] = WS_CLASS_SMEM,
    [INSTRUCTION_CLASS_LDS] = WS_CLASS_LDS,         [INSTRUCTION_CLASS_BUFFER] = WS_CLASS_BUFFER,
    [INSTRUCTION_CLASS_IMAGE] = WS_CLASS_IMAGE,     [INSTRUCTION_CLASS_FLAT] = WS_CLASS_FLAT,
    [INSTRUCTION_CLASS_GLOBAL] = WS_CLASS_GLOBAL,   [INSTRUCTION_CLASS_SCRATCH] = WS_CLASS_SCRATCH,
    [INSTRUCTION_CLASS_TENSOR] = WS_CLASS_TENSOR,   [INSTRUCTION_CLASS_EXPORT] = WS_CLASS_EXPORT,
    [INSTRUCTION_CLASS_BRANCH] = WS_CLASS_BRANCH,   [INSTRUCTION_CLASS_WAIT] = WS_CLASS_WAIT,
    [INSTRUCTION_CLASS_CONTROL] = WS_CLASS_CONTROL,
};
_Static_assert((int)INSTRUCTION_CLASS_COUNT == WS_CLASS_CONTROL + 1, "a new class needs a public number");

static const struct {
    enum trait trait;
    enum ws_trait bit;
} public_traits[] = {
    {TRAIT_JUMPS, WS_TRAIT_JUMPS},
    {TRAIT_CONDITIONAL, WS_TRAIT_CONDITIONAL},
    {TRAIT_CALL, WS_TRAIT_CALL},
    {TRAIT_INDIRECT, WS_TRAIT_INDIRECT},
    {TRAIT_ENDS_PROGRAM, WS_TRAIT_ENDS_PROGRAM},
    {TRAIT_LOADS, WS_TRAIT_LOADS},
    {TRAIT_STORES, WS_TRAIT_STORES},
    {TRAIT_ATOMIC, WS_TRAIT_ATOMIC},
};

size_t ws_decode(const ws_target *target, const void *bytes, size_t size, ws_instruction *instruction)
{
    return decode_instruction(&target->target, bytes, size, bind_to_target(instruction, &target->target));
}

size_t ws_encode(const ws_instruction *instruction, void *bytes, size_t capacity)
{
    const struct instruction *inner = &bound(instruction)->instruction;
    if (inner->size <= capacity)
        memcpy(bytes, inner->words, inner->size);
    return inner->size;
}

struct parse_failure {
    const char *text;
    ws_error *error;
    bool has_failed;
};

// Keeps the first error, with its notes after it.
static void keep_error(void *context, enum severity severity, const char *name, const char *where, const char *message)
{
    (void)name;
    struct parse_failure *failure = context;
    ws_error *error = failure->error;
    if (severity == SEVERITY_ERROR && !failure->has_failed) {
        fail_with(error, WS_BAD_INPUT, "%s", message);
        error->column = (size_t)(where - failure->text) + 1;
        failure->has_failed = true;
    } else if (severity == SEVERITY_NOTE && failure->has_failed) {
        const ws_error before = *error;
        fail_with(error, WS_BAD_INPUT, "%s; %s", before.message, message);
        error->column = before.column;
    }
}

// The first thing after the statement's comment and any empty lines.
static const char *skip_to_next_statement(const char *p)
{
    for (p = skip_blanks(p); *p && at_statement_end(p); p = skip_blanks(p)) {
        p += strcspn(p, "\r\n");
        p += strspn(p, "\r\n");
    }
    return p;
}

ws_status ws_parse(const ws_target *target, const char *text, size_t size, ws_instruction *instruction, ws_error *error)
{
    if (size > LONGEST_TEXT)
        return fail_with(error, WS_BAD_INPUT, "an instruction's text may have at most %d bytes", LONGEST_TEXT);
    char padded[LONGEST_TEXT + 1 + SCAN_PADDING];
    memset((char *)memcpy(padded, size ? text : "", size) + size, 0, 1 + SCAN_PADDING);

    struct parse_failure failure = {.text = padded, .error = error ? error : &(ws_error){0}};
    const struct parse_host host = {.context = &failure, .report = keep_error, .lenient = true};
    const char *cursor = skip_to_next_statement(padded);
    struct parsed_instruction parsed;
    if (!scan_name(cursor).size)
        keep_error(&failure, SEVERITY_ERROR, NULL, cursor, "expected an instruction");
    else if (parse_instruction(&target->target, &host, &cursor, &parsed) &&
             (cursor = skip_to_next_statement(cursor)) != padded + size)
        keep_error(&failure, SEVERITY_ERROR, NULL, cursor, "expected only one instruction");
    else if (!failure.has_failed)
        *bind_to_target(instruction, &target->target) = parsed.instruction;
    return failure.has_failed ? WS_BAD_INPUT : WS_OK;
}

static char *print_as_data(const struct instruction *instruction, char *out)
{
    for (size_t i = 0; i < instruction->size / 4; i++)
        out = put_hex(stpcpy(out, i ? ", " : ".long "), instruction->words[i]);
    return out;
}

// `text` has room for any instruction.
static size_t print_in_place(const struct bound_instruction *self, ws_syntax syntax, char *text)
{
    const struct slice no_symbol = {0};
    char *end = syntax == WS_SYNTAX_LLVM
                    ? print_instruction(self->target, &self->instruction, no_symbol, text)
                    : print_instruction_exact(self->target, &self->instruction, no_symbol, EXACT_WAVESMITH, text);
    if (!end)
        end = print_as_data(&self->instruction, text);
    *end = '\0';
    return (size_t)(end - text);
}

size_t ws_print(const ws_instruction *instruction, ws_syntax syntax, char *text, size_t capacity)
{
    if (capacity > PRINT_CAPACITY)
        return print_in_place(bound(instruction), syntax, text);
    char whole[PRINT_CAPACITY + 1];
    const size_t length = print_in_place(bound(instruction), syntax, whole);
    if (capacity)
        *(char *)mempcpy(text, whole, length < capacity ? length : capacity - 1) = '\0';
    return length;
}

const char *ws_mnemonic(const ws_instruction *instruction)
{
    return instruction_mnemonic(&bound(instruction)->instruction);
}

const char *ws_second_mnemonic(const ws_instruction *instruction)
{
    return instruction_second_mnemonic(&bound(instruction)->instruction);
}

ws_class ws_instruction_class(const ws_instruction *instruction)
{
    return (ws_class)public_classes[instruction_class(&bound(instruction)->instruction)];
}

const char *ws_class_name(ws_class instruction_class)
{
    for (size_t i = 0; i < COUNT_OF(public_classes); i++)
        if (public_classes[i] == instruction_class)
            return instruction_class_names[i];
    return NULL;
}

uint64_t ws_instruction_traits(const ws_instruction *instruction)
{
    uint64_t traits = 0;
    for (size_t i = 0; i < COUNT_OF(public_traits); i++)
        if (instruction_has_trait(&bound(instruction)->instruction, public_traits[i].trait))
            traits |= public_traits[i].bit;
    return traits;
}

bool ws_branch_target(const ws_instruction *instruction, uint64_t address, uint64_t *target_address)
{
    const struct instruction *inner = &bound(instruction)->instruction;
    int64_t distance;
    if (!instruction_branch_distance(inner, &distance))
        return false;
    *target_address = address + inner->size + (uint64_t)distance;
    return true;
}
