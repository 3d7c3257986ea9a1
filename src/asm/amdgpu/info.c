// .amdgpu_info: what a function needs and whom it calls, for a linker that works out each kernel's resources.
//
// At the end of the source the blocks become the section .amdgpu.info, a list of records: a byte for the kind, a byte
// for the size, and the value. The strings go into .amdgpu.strtab.
#include "asm/amdgpu/amdgpu.h"

#include "object/elf/output.h"

#include <inttypes.h>

// A function's records follow one another in this order.
enum info_kind {
    INFO_FUNCTION = 1,
    INFO_FLAGS,
    INFO_SGPRS,
    INFO_VGPRS,
    INFO_AGPRS,
    INFO_PRIVATE_SEGMENT_SIZE,
    INFO_USE, // This and the next name a symbol, and the last two a type. All four may be repeated.
    INFO_CALL,
    INFO_INDIRECT_CALL,
    INFO_TYPE_ID,
    INFO_KIND_COUNT,
};

enum { KNOWN_FLAGS = 7 };

static const char directive_names[INFO_KIND_COUNT][32] = {
    [INFO_FLAGS] = ".amdgpu_flags",
    [INFO_SGPRS] = ".amdgpu_num_sgpr",
    [INFO_VGPRS] = ".amdgpu_num_vgpr",
    [INFO_AGPRS] = ".amdgpu_num_agpr",
    [INFO_PRIVATE_SEGMENT_SIZE] = ".amdgpu_private_segment_size",
    [INFO_USE] = ".amdgpu_use",
    [INFO_CALL] = ".amdgpu_call",
    [INFO_INDIRECT_CALL] = ".amdgpu_indirect_call",
    [INFO_TYPE_ID] = ".amdgpu_typeid",
};

struct info_reference {
    enum info_kind kind;
    struct asm_symbol *symbol; // NULL for a type.
    struct slice type;
};

struct function_info {
    struct asm_symbol *symbol;
    uint32_t numbers[INFO_USE];
    unsigned kinds; // A bit for each kind of record that it has. That of INFO_FLAGS stands for all the numbers.
    VECTOR(struct info_reference) references;
};

static bool has_numbers(const struct function_info *info)
{
    return info->kinds >> INFO_FLAGS & 1;
}

static struct function_info *info_of(struct assembler *as, struct asm_symbol *symbol)
{
    struct amdgpu_state *state = amdgpu_state(as);
    void **slot = name_map_slot(as->memory, &state->infos_by_name, symbol->name);
    if (!*slot) {
        struct function_info *info = *slot = *ASM_PUSH(as, state->infos) = ASM_NEW(as, struct function_info);
        info->symbol = symbol;
    }
    return *slot;
}

// `is_repeated` says that an earlier block gave the function its numbers. LLVM drops those of a later one.
static bool read_number(struct assembler *as, struct function_info *info, enum info_kind kind, bool is_repeated)
{
    const char *where = asm_peek(as);
    const uint32_t most = kind == INFO_FLAGS ? KNOWN_FLAGS : UINT32_MAX;
    int64_t number;
    if (!asm_read_number(as, &number))
        return false;
    if (!as->options->allow_truncation && (uint64_t)number > most)
        return asm_error(as, where, "value out of range: %s is %" PRId64 ", but takes 0 to %" PRIu32,
                         directive_names[kind], number, most);
    if (is_repeated)
        return as->options->allow_truncation || number == info->numbers[kind] ||
               asm_error(as, where, "an earlier .amdgpu_info of this function has %" PRIu32, info->numbers[kind]);
    info->numbers[kind] = (uint32_t)number & most;
    info->kinds |= 1U << INFO_FLAGS;
    return true;
}

static bool read_reference(struct assembler *as, struct function_info *info, enum info_kind kind)
{
    struct info_reference reference = {.kind = kind};
    if (kind <= INFO_CALL ? !(reference.symbol = asm_read_symbol(as)) : !asm_read_string(as, &reference.type))
        return false;
    reference.type = asm_keep_text(as, reference.type);
    info->kinds |= 1U << kind;
    *ASM_PUSH(as, info->references) = reference;
    return true;
}

static bool read_line(struct assembler *as, struct function_info *info, bool is_repeated)
{
    for (enum info_kind kind = INFO_FLAGS; kind < INFO_KIND_COUNT; kind++)
        if (asm_accept_word(as, directive_names[kind]))
            return kind < INFO_USE ? read_number(as, info, kind, is_repeated) : read_reference(as, info, kind);
    return asm_expected(as, "a directive such as .amdgpu_num_vgpr or .amdgpu_call, or .end_amdgpu_info");
}

// '.amdgpu_info' NAME line* '.end_amdgpu_info'
bool amdgpu_info(struct assembler *as, int variant)
{
    (void)variant;
    const struct location start = asm_locate(as, as->statement);
    struct asm_symbol *symbol = asm_read_symbol(as);
    struct function_info *info = symbol && asm_expect_end(as) ? info_of(as, symbol) : NULL;
    const bool is_repeated = info && has_numbers(info);
    while (asm_next_statement(as)) {
        if (asm_accept_word(as, ".end_amdgpu_info")) {
            asm_list(as, "\n");
            return asm_expect_end(as);
        }
        if (info && read_line(as, info, is_repeated))
            asm_expect_end(as);
    }
    return asm_error_at(as, start, "this .amdgpu_info has no .end_amdgpu_info");
}

struct info_writer {
    struct assembler *as;
    struct buffer strings;
    struct name_map string_offsets;
};

static void emit_number_record(struct assembler *as, enum info_kind kind, uint32_t number)
{
    asm_emit_bytes(as, (const uint8_t[]){(uint8_t)kind, sizeof number}, 2);
    asm_emit_number(as, number, sizeof number);
}

static void emit_symbol_record(struct assembler *as, enum info_kind kind, struct asm_symbol *symbol)
{
    asm_emit_bytes(as, (const uint8_t[]){(uint8_t)kind, sizeof(uint64_t)}, 2);
    const struct expression *address = asm_reference(as, symbol, SPECIFIER_NONE);
    add_fixup(as, FIXUP_DATA, asm_here(as), sizeof(uint64_t), address, NULL)->location = symbol->location;
    asm_emit_zeros(as, sizeof(uint64_t));
}

// An empty string has no place in the table.
static uint32_t string_offset(struct info_writer *writer, struct slice text)
{
    if (!text.size)
        return UINT32_MAX;
    void **slot = name_map_slot(writer->as->memory, &writer->string_offsets, text);
    if (!*slot) {
        *slot = MEMORY_NEW(writer->as->memory, uint32_t);
        *(uint32_t *)*slot = elf_add_string(&writer->strings, text);
    }
    return *(uint32_t *)*slot;
}

static void emit_reference(struct info_writer *writer, const struct info_reference *reference)
{
    struct assembler *as = writer->as;
    asm_list(as, "\t\t%s ", directive_names[reference->kind]);
    if (reference->symbol) {
        asm_list_name(as, reference->symbol->name);
        emit_symbol_record(as, reference->kind, reference->symbol);
    } else {
        asm_list_string(as, reference->type);
        emit_number_record(as, reference->kind, string_offset(writer, reference->type));
    }
    asm_list(as, "\n");
}

static void emit_function(struct info_writer *writer, const struct function_info *info)
{
    struct assembler *as = writer->as;
    asm_list_symbol(as, "\t.amdgpu_info ", info->symbol, "\n");
    emit_symbol_record(as, INFO_FUNCTION, info->symbol);
    for (enum info_kind kind = INFO_FLAGS; kind < INFO_USE && has_numbers(info); kind++) {
        if (kind == INFO_AGPRS && !info->numbers[kind])
            continue;
        asm_list(as, "\t\t%s %" PRIu32 "\n", directive_names[kind], info->numbers[kind]);
        emit_number_record(as, kind, info->numbers[kind]);
    }
    for (enum info_kind kind = INFO_USE; kind < INFO_KIND_COUNT; kind++)
        for (size_t i = 0; i < info->references.count; i++)
            if (info->references.items[i].kind == kind)
                emit_reference(writer, &info->references.items[i]);
    asm_list(as, "\t.end_amdgpu_info\n\n");
}

// LLVM lists the functions that have numbers first, and the others by the first of these records that they have.
static const enum info_kind ranked_kinds[] = {INFO_FLAGS, INFO_TYPE_ID, INFO_USE, INFO_CALL, INFO_INDIRECT_CALL};

static size_t rank_of(const struct function_info *info)
{
    size_t rank = 0;
    while (rank < COUNT_OF(ranked_kinds) && !(info->kinds >> ranked_kinds[rank] & 1))
        rank++;
    return rank;
}

void amdgpu_emit_info(struct assembler *as)
{
    const struct amdgpu_state *state = amdgpu_state(as);
    struct info_writer writer = {as, .strings.memory = as->memory};
    if (!state->infos.count)
        return;
    asm_push_section(as, asm_section(as, SLICE(".amdgpu.info"), SHT_PROGBITS, SHF_EXCLUDE));
    for (size_t rank = 0; rank < COUNT_OF(ranked_kinds); rank++)
        for (size_t i = 0; i < state->infos.count; i++)
            if (rank_of(state->infos.items[i]) == rank)
                emit_function(&writer, state->infos.items[i]);
    if (writer.strings.size) {
        switch_section(as, asm_section(as, SLICE(".amdgpu.strtab"), SHT_STRTAB, SHF_EXCLUDE), 0);
        asm_emit_bytes(as, writer.strings.data, writer.strings.size);
    }
    asm_pop_section(as);
}
