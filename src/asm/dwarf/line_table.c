// Writes .debug_line and .debug_line_str, as section 6.2 of the DWARF standard describes them.
#include "asm/dwarf/dwarf.h"

enum {
    LINE_BASE = -5,
    LINE_RANGE = 14,
    OPCODE_BASE = 13,
    CONSTANT_ADVANCE = (UINT8_MAX - OPCODE_BASE) / LINE_RANGE,
};

enum standard_opcode {
    LNS_EXTENDED,
    LNS_COPY,
    LNS_ADVANCE_PC,
    LNS_ADVANCE_LINE,
    LNS_SET_FILE,
    LNS_SET_COLUMN,
    LNS_NEGATE_STMT,
    LNS_SET_BASIC_BLOCK,
    LNS_CONST_ADD_PC,
    LNS_SET_PROLOGUE_END = 10,
    LNS_SET_EPILOGUE_BEGIN,
    LNS_SET_ISA,
};

enum { LNE_END_SEQUENCE = 1, LNE_SET_ADDRESS = 2, LNE_SET_DISCRIMINATOR = 4 };
enum { LNCT_PATH = 1, LNCT_DIRECTORY_INDEX = 2, LNCT_MD5 = 5, LNCT_LLVM_SOURCE = 0x2001 };
enum { FORM_UDATA = 0x0f, FORM_DATA16 = 0x1e, FORM_LINE_STRP = 0x1f };

static void emit_operation(struct assembler *as, enum standard_opcode opcode, uint64_t operand)
{
    EMIT_BYTES(as, (uint8_t)opcode);
    emit_leb(as, (int64_t)operand, opcode == LNS_ADVANCE_LINE);
}

// Puts the text in .debug_line_str, once, and emits its offset.
static void emit_shared_string(struct assembler *as, struct name_map *labels, struct slice text)
{
    struct asm_symbol *label = name_map_get(labels, text);
    if (!label) {
        asm_push_section(as, NULL);
        enter_debug_section(as, ".debug_line_str", SHF_MERGE | SHF_STRINGS);
        *name_map_slot(as->memory, labels, text) = label = asm_label_here(as);
        emit_terminated(as, text);
        asm_pop_section(as);
    }
    emit_address(as, label, 0, DEBUG_OFFSET_SIZE);
}

static const struct debug_file *file_or_first(const struct line_state *lines, size_t number)
{
    return &lines->files.items[lines->files.items[number].name.data ? number : 1];
}

static void emit_version5_names(struct assembler *as)
{
    const struct line_state *lines = &as->lines;
    const char *working_directory = as->options->debug_directory ? as->options->debug_directory : "";
    struct name_map labels = {0};
    EMIT_BYTES(as, 1, LNCT_PATH, FORM_LINE_STRP);
    emit_leb(as, (int64_t)lines->directories.count + 1, false);
    emit_shared_string(as, &labels,
                       lines->compilation_directory.size ? lines->compilation_directory : slice_of(working_directory));
    for (size_t i = 0; i < lines->directories.count; i++)
        emit_shared_string(as, &labels, lines->directories.items[i]);

    bool has_checksums = true;
    bool has_sources = false;
    for (size_t i = 0; i < lines->files.count; i++) {
        has_checksums &= file_or_first(lines, i)->has_checksum;
        has_sources |= file_or_first(lines, i)->has_source;
    }
    EMIT_BYTES(as, (uint8_t)(2 + has_checksums + has_sources), LNCT_PATH, FORM_LINE_STRP, LNCT_DIRECTORY_INDEX,
               FORM_UDATA);
    if (has_checksums)
        EMIT_BYTES(as, LNCT_MD5, FORM_DATA16);
    if (has_sources) {
        emit_leb(as, LNCT_LLVM_SOURCE, false);
        EMIT_BYTES(as, FORM_LINE_STRP);
    }
    emit_leb(as, (int64_t)lines->files.count, false);
    for (size_t i = 0; i < lines->files.count; i++) {
        const struct debug_file *file = file_or_first(lines, i);
        emit_shared_string(as, &labels, file->name);
        emit_leb(as, (int64_t)file->directory, false);
        if (has_checksums)
            asm_emit_bytes(as, file->checksum, sizeof file->checksum);
        if (has_sources)
            emit_shared_string(as, &labels, file->source);
    }
}

static void emit_older_names(struct assembler *as)
{
    const struct line_state *lines = &as->lines;
    for (size_t i = 0; i < lines->directories.count; i++)
        emit_terminated(as, lines->directories.items[i]);
    asm_emit_zeros(as, 1);
    for (size_t i = 1; i < lines->files.count; i++) {
        emit_terminated(as, lines->files.items[i].name);
        emit_leb(as, (int64_t)lines->files.items[i].directory, false);
        asm_emit_zeros(as, 2); // Its time and size are unknown.
    }
    asm_emit_zeros(as, 1);
}

static void emit_header(struct assembler *as)
{
    const unsigned version = as->lines.version;
    asm_emit_number(as, version, 2);
    if (version >= 5)
        EMIT_BYTES(as, DEBUG_ADDRESS_SIZE, 0);
    struct asm_symbol *end = begin_length(as);
    EMIT_BYTES(as, DEBUG_CODE_UNIT);
    if (version >= 4)
        EMIT_BYTES(as, 1); // Operations in an instruction.
    EMIT_BYTES(as, LINE_IS_STATEMENT, (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE);
    EMIT_BYTES(as, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1); // The operands of each standard opcode.
    (version >= 5 ? emit_version5_names : emit_older_names)(as);
    end_length(as, end);
}

// Moves on and appends a row, with a special opcode where one reaches.
static void emit_advance(struct assembler *as, int64_t lines, uint64_t units)
{
    const bool is_far = lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE;
    if (is_far) {
        emit_operation(as, LNS_ADVANCE_LINE, (uint64_t)lines);
        lines = 0;
    }
    const uint64_t special = (uint64_t)(lines - LINE_BASE + OPCODE_BASE);
    const uint64_t reach = (UINT8_MAX - special) / LINE_RANGE;
    if (!lines && !units) {
        EMIT_BYTES(as, LNS_COPY);
    } else if (units <= reach) {
        EMIT_BYTES(as, (uint8_t)(special + units * LINE_RANGE));
    } else if (units - CONSTANT_ADVANCE <= reach) {
        EMIT_BYTES(as, LNS_CONST_ADD_PC, (uint8_t)(special + (units - CONSTANT_ADVANCE) * LINE_RANGE));
    } else {
        emit_operation(as, LNS_ADVANCE_PC, units);
        EMIT_BYTES(as, is_far ? LNS_COPY : (uint8_t)special);
    }
}

static void emit_changes(struct assembler *as, const struct line_row *before, const struct line_row *row)
{
    if (row->file != before->file)
        emit_operation(as, LNS_SET_FILE, row->file);
    if (row->column != before->column)
        emit_operation(as, LNS_SET_COLUMN, row->column);
    if (row->discriminator && as->lines.version >= 4) {
        char bytes[LONGEST_LEB];
        const size_t size = write_leb(row->discriminator, false, 1, bytes);
        EMIT_BYTES(as, LNS_EXTENDED, (uint8_t)(size + 1), LNE_SET_DISCRIMINATOR);
        asm_emit_bytes(as, bytes, size);
    }
    if (row->isa != before->isa)
        emit_operation(as, LNS_SET_ISA, row->isa);
    if ((row->flags ^ before->flags) & LINE_IS_STATEMENT)
        EMIT_BYTES(as, LNS_NEGATE_STMT);
    if (row->flags & LINE_BASIC_BLOCK)
        EMIT_BYTES(as, LNS_SET_BASIC_BLOCK);
    if (row->flags & LINE_PROLOGUE_END)
        EMIT_BYTES(as, LNS_SET_PROLOGUE_END);
    if (row->flags & LINE_EPILOGUE_BEGIN)
        EMIT_BYTES(as, LNS_SET_EPILOGUE_BEGIN);
}

static void end_sequence(struct assembler *as, uint64_t address, uint64_t end)
{
    const uint64_t rest = end > address ? (end - address) / DEBUG_CODE_UNIT : 0;
    if (rest == CONSTANT_ADVANCE)
        EMIT_BYTES(as, LNS_CONST_ADD_PC);
    else if (rest)
        emit_operation(as, LNS_ADVANCE_PC, rest);
    EMIT_BYTES(as, LNS_EXTENDED, 1, LNE_END_SEQUENCE);
}

// A section has one sequence of rows, unless .loc_label splits it.
static void emit_sequences(struct assembler *as, const struct asm_section *section)
{
    static const struct line_row initial = {.file = 1, .line = 1, .flags = LINE_IS_STATEMENT};
    const struct line_row *before = &initial;
    uint64_t address = 0;
    for (size_t i = 0; i < section->debug->rows.count; i++) {
        const struct line_row *row = &section->debug->rows.items[i];
        const uint64_t offset = position_offset(row->position);
        if (row->label) {
            if (before != &initial)
                end_sequence(as, address, offset);
            define_table_label(as, row->label);
            before = &initial;
            continue;
        }
        emit_changes(as, before, row);
        // Subsections can make the address go back.
        if (before == &initial || offset < address) {
            EMIT_BYTES(as, LNS_EXTENDED, 1 + DEBUG_ADDRESS_SIZE, LNE_SET_ADDRESS);
            emit_address(as, section->symbol, address = offset, DEBUG_ADDRESS_SIZE);
        }
        const uint64_t units = (offset - address) / DEBUG_CODE_UNIT;
        emit_advance(as, (int64_t)row->line - before->line, units);
        address += units * DEBUG_CODE_UNIT;
        before = row;
    }
    if (before != &initial)
        end_sequence(as, address, section->size);
}

void emit_line_table(struct assembler *as, struct asm_symbol *start)
{
    const struct line_state *lines = &as->lines;
    for (size_t i = 1; i < lines->files.count; i++) {
        if (!lines->files.items[i].name.data) {
            asm_error_at(as, lines->last_file, "no .file directive gives the number %zu, which comes before this one",
                         i);
            return;
        }
    }
    enter_debug_section(as, ".debug_line", 0);
    asm_define_label(as, start, NULL);
    struct asm_symbol *end = begin_length(as);
    emit_header(as);
    for (size_t i = 0; i < lines->sections.count; i++)
        emit_sequences(as, lines->sections.items[i]);
    end_length(as, end);
}
