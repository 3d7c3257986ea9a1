// The directives of version 2 code objects. Mesa and PAL sources still use some of them.
#include "asm/amdgpu/amdgpu.h"

#include "base/bytes.h"
#include "base/suggest.h"
#include "object/kernel_code.h"

#include <inttypes.h>

// `count` numbers of 32 bits, with commas between them.
static bool read_words(struct assembler *as, uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t number = 0;
        if (i && !asm_expect(as, ','))
            return false;
        const char *where = asm_peek(as);
        if (!asm_read_number(as, &number))
            return false;
        if (!fits_unsigned(number, 32))
            return asm_error(as, where, "a version number takes 0 to %" PRIu32 ", not %" PRId64, UINT32_MAX, number);
        words[i] = (uint32_t)number;
    }
    return true;
}

// '.hsa_code_object_version' major ',' minor
bool amdgpu_hsa_version(struct assembler *as, int variant)
{
    (void)variant;
    uint32_t version[2];
    if (!amdgpu_require(as, FAMILY_OLD) || !read_words(as, version, 2) || !asm_expect_end(as))
        return false;
    amdgpu_emit_note(as, "AMD", NOTE_HSA_CODE_OBJECT_VERSION, (struct slice){(const char *)version, sizeof version});
    asm_list(as, "\t.hsa_code_object_version %" PRIu32 ",%" PRIu32 "\n\n", version[0], version[1]);
    return true;
}

// ',' STRING. Appends it with a NUL, and enters its size in the note's header.
static bool read_isa_name(struct assembler *as, struct buffer *note, size_t size_offset)
{
    struct slice name;
    if (!asm_expect(as, ',') || !asm_read_string(as, &name))
        return false;
    if (name.size >= UINT16_MAX)
        return asm_error(as, as->statement, "a name in .hsa_code_object_isa has fewer than %d bytes", UINT16_MAX);
    buffer_append_slice(note, name);
    buffer_append_char(note, 0);
    store16(note->data + size_offset, (uint16_t)(name.size + 1));
    return true;
}

// '.hsa_code_object_isa' [major ',' minor ',' stepping ',' vendor ',' architecture]
bool amdgpu_hsa_isa(struct assembler *as, int variant)
{
    (void)variant;
    static const char usual[] = "\4\0\7\0____________AMD\0AMDGPU"; // Two sizes, room for the version, and two names.
    enum { VERSION_OFFSET = 4, NAMES_OFFSET = 16 };
    if (!amdgpu_require(as, FAMILY_OLD))
        return false;
    struct buffer note = {.memory = as->memory};
    const bool is_bare = asm_at_end(as);
    uint32_t words[3] = {0};
    buffer_append(&note, usual, is_bare ? sizeof usual : NAMES_OFFSET);
    if (!is_bare && !(read_words(as, words, 3) && read_isa_name(as, &note, 0) && read_isa_name(as, &note, 2)))
        return false;
    struct version2 version = {words[0], words[1], words[2]};
    struct target named;
    if (!is_bare && !as->target.processor && version2_target(version, &named))
        asm_set_target(as, &named);
    if (!asm_require_target(as))
        return false;
    if (is_bare)
        version =
            (struct version2){as->target.processor->major, as->target.processor->minor, as->target.processor->stepping};
    if (as->target.xnack == SETTING_ON || as->target.xnack == SETTING_ANY)
        version = version2_with_xnack(version);
    memcpy(note.data + VERSION_OFFSET, &version, sizeof version);
    amdgpu_emit_note(as, "AMD", NOTE_HSA_ISA_VERSION, buffer_slice(&note));
    asm_list(as, "\t.hsa_code_object_isa %" PRIu32 ",%" PRIu32 ",%" PRIu32 ",", version.major, version.minor,
             version.stepping);
    asm_list_string(as, (struct slice){note.data + NAMES_OFFSET, load16(note.data) - 1U});
    asm_list(as, ",");
    asm_list_string(as, (struct slice){note.data + NAMES_OFFSET + load16(note.data), load16(note.data + 2) - 1U});
    asm_list(as, "\n\n");
    buffer_free(&note);
    return asm_expect_end(as);
}

// '.amd_amdgpu_isa' STRING
bool amdgpu_isa_name(struct assembler *as, int variant)
{
    (void)variant;
    struct slice text;
    if (!amdgpu_require(as, FAMILY_OLD) || !amdgpu_read_target(as, &text))
        return false;
    amdgpu_emit_note(as, "AMD", NOTE_HSA_ISA_NAME, text);
    asm_list(as, "\t.amd_amdgpu_isa ");
    asm_list_string(as, text);
    asm_list(as, "\n\n");
    return asm_expect_end(as);
}

// '.amdgpu_hsa_kernel' NAME
bool amdgpu_hsa_kernel(struct assembler *as, int variant)
{
    (void)variant;
    struct slice name;
    if (!amdgpu_require(as, FAMILY_OLD) || !asm_read_name(as, "the kernel's name", &name))
        return false;
    asm_symbol(as, name)->type = SYMBOL_TYPE_HSA_KERNEL;
    asm_start_kernel_counts(as);
    asm_list(as, "\t.amdgpu_hsa_kernel ");
    asm_list_name(as, name);
    asm_list(as, "\n\n");
    return asm_expect_end(as);
}

// A value that is only known after layout.
struct late_key {
    const struct kernel_code_field_row *field;
    const struct expression *expression;
    struct location location;
};

struct kernel_header {
    struct target target;
    char bytes[KERNEL_CODE_SIZE];
    struct late_key late[KERNEL_CODE_FIELD_ROWS]; // By field; the last value that a key is given counts.
    struct position position;
};

static bool set_key(struct assembler *as, struct kernel_header *header, const struct late_key *key, int64_t value)
{
    const struct kernel_code_field_row *field = key->field;
    const struct target *target = &header->target;
    if (!kernel_code_set(header->bytes, field, value) && !as->options->allow_truncation)
        return asm_error_at(as, key->location, "value out of range: %s is %" PRId64 ", but takes 0 to %" PRIu64,
                            field->name, value, low_mask(field->bits.width));
    if (kernel_code_get(header->bytes, field) && !target_meets(target, field->when))
        return asm_error_at(as, key->location, "%s must be 0 on %s", field->name, target->processor->name);
    const int wave_size = target_has(target, FEATURE_WAVE64) ? 64 : 32;
    const int meant = kernel_code_wave_size(field, value);
    return !meant || meant == wave_size ||
           asm_error_at(as, key->location, "%s = %" PRId64 " means wave%d, but the code is assembled for wave%d",
                        field->name, value, meant, wave_size);
}

static bool refuse_key(struct assembler *as, struct slice name)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < KERNEL_CODE_FIELD_ROWS; i++) {
        suggestion_offer(&suggestion, slice_of(kernel_code_field_table[i].name));
        suggestion_offer(&suggestion, slice_of(kernel_code_field_table[i].alias));
    }
    if (!suggestion.best.size)
        return asm_expected(as, "a key of amd_kernel_code_t, or .end_amd_kernel_code_t");
    return asm_error(as, name.data, "unknown amd_kernel_code_t key '%.*s'; did you mean '%.*s'?", SLICE_ARGS(name),
                     SLICE_ARGS(suggestion.best));
}

// KEY '=' expression
static bool read_key(struct assembler *as, struct kernel_header *header)
{
    // Old sources set this key, which no runtime reads.
    if (asm_accept_word(as, "max_scratch_backing_memory_byte_size"))
        return true;
    const struct slice name = scan_name(as->cursor);
    struct late_key key = {.field = kernel_code_field_named(name)};
    if (!key.field)
        return refuse_key(as, name);
    as->cursor += name.size;
    if (!asm_expect(as, '='))
        return false;
    key.location = asm_locate(as, asm_peek(as));
    key.expression = asm_read_expression(as);
    if (!key.expression || !asm_expect_end(as))
        return false;
    int64_t value = 0;
    const bool is_known = asm_evaluate(as, key.expression, &value);
    header->late[key.field - kernel_code_field_table] = is_known ? (struct late_key){0} : key;
    return !is_known || set_key(as, header, &key, value);
}

static void finish_header(struct assembler *as, void *context)
{
    struct kernel_header *header = context;
    for (const struct late_key *key = header->late; key < header->late + KERNEL_CODE_FIELD_ROWS; key++) {
        int64_t value = 0;
        if (key->field && asm_require_number(as, key->expression, key->location, &value))
            set_key(as, header, key, value);
    }
    memcpy(asm_bytes_at(header->position), header->bytes, KERNEL_CODE_SIZE);
}

static void list_header(struct assembler *as, const struct kernel_header *header)
{
    asm_list(as, "\t.amd_kernel_code_t\n");
    for (size_t i = 0; i < KERNEL_CODE_FIELD_ROWS; i++) {
        const struct kernel_code_field_row *field = &kernel_code_field_table[i];
        asm_list(as, "\t\t%s = ", field->name);
        asm_list_expression(as, header->late[i].field ? header->late[i].expression
                                                      : asm_number(as, kernel_code_get(header->bytes, field)));
        asm_list(as, "\n");
    }
    asm_list(as, "\t.end_amd_kernel_code_t\n\n");
}

// '.amd_kernel_code_t' key* '.end_amd_kernel_code_t'
bool amdgpu_kernel_code(struct assembler *as, int variant)
{
    (void)variant;
    const struct location start = asm_locate(as, as->statement);
    const bool can_check = amdgpu_require(as, FAMILY_OLD) && asm_require_target(as) && asm_expect_end(as);
    struct kernel_header header = {.target = as->target};
    if (can_check)
        kernel_code_init(&as->target, as->amdgpu->os_abi, header.bytes);
    bool sound = can_check;
    for (;;) {
        if (!asm_next_statement(as))
            return asm_error_at(as, start, "this .amd_kernel_code_t has no .end_amd_kernel_code_t");
        if (asm_accept_word(as, ".end_amd_kernel_code_t"))
            break;
        sound &= can_check && read_key(as, &header);
    }
    if (!sound)
        return false;
    bool has_late_key = false;
    for (size_t i = 0; i < KERNEL_CODE_FIELD_ROWS; i++) {
        if (header.late[i].field)
            asm_use_expression(as, header.late[i].expression);
        has_late_key |= header.late[i].field != NULL;
    }
    header.position = asm_here(as);
    asm_emit_bytes(as, header.bytes, KERNEL_CODE_SIZE);
    if (has_late_key)
        asm_after_layout(as, finish_header, memcpy(ASM_NEW(as, struct kernel_header), &header, sizeof header));
    if (as->listing)
        list_header(as, &header);
    return asm_expect_end(as);
}
