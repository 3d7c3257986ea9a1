// -g: a compilation unit that describes the assembly source itself, with a row for each instruction and its labels.
#include "asm/dwarf/dwarf.h"

#include <md5.h>

enum { TAG_LABEL = 0x0a, TAG_COMPILE_UNIT = 0x11, UNIT_COMPILE = 1, LANGUAGE_ASSEMBLER = 0x8001 };
enum { RANGE_END_OF_LIST = 0, RANGE_START_LENGTH = 7 };
enum { ABBREVIATION_UNIT = 1, ABBREVIATION_LABEL };
enum { FORM_ADDR = 0x01, FORM_DATA2 = 0x05, FORM_DATA4 = 0x06, FORM_STRING = 0x08, FORM_SEC_OFFSET = 0x17 };

enum attribute {
    AT_NAME = 0x03,
    AT_STMT_LIST = 0x10,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_LANGUAGE = 0x13,
    AT_COMP_DIR = 0x1b,
    AT_PRODUCER = 0x25,
    AT_DECL_FILE = 0x3a,
    AT_DECL_LINE = 0x3b,
    AT_RANGES = 0x55,
};

static struct slice working_directory(const struct assembler *as)
{
    return slice_of(as->options->debug_directory ? as->options->debug_directory : "");
}

static struct slice relative_name(const struct assembler *as, const char *name)
{
    const struct slice directory = working_directory(as);
    const bool is_inside =
        directory.size && strncmp(name, directory.data, directory.size) == 0 && name[directory.size] == '/';
    return slice_of(is_inside ? name + directory.size + 1 : name);
}

static uint32_t add_file(struct assembler *as, const char *name, struct slice text)
{
    struct line_state *lines = &as->lines;
    uint32_t *number = MEMORY_NEW(as->memory, uint32_t);
    *number = lines->files.count ? (uint32_t)lines->files.count : lines->version < 5;
    struct debug_file file = {.name = relative_name(as, name), .has_checksum = lines->version >= 5 && text.data};
    if (file.has_checksum) {
        MD5_CTX context;
        MD5Init(&context);
        MD5Update(&context, (const uint8_t *)text.data, text.size);
        MD5Final((uint8_t *)file.checksum, &context);
    }
    debug_set_file(as, *number, *number ? (struct slice){0} : working_directory(as), file);
    *name_map_slot(as->memory, &lines->file_numbers, slice_of(name)) = number;
    return *number;
}

void debug_describe_source(struct assembler *as, const struct source_file *file)
{
    as->lines.describes_source = true;
    add_file(as, as->sources.top->file, file->text);
}

// What an expansion gives belongs to the line that called for it, as a debugger cannot step through a macro.
static struct line_row current_line(struct assembler *as)
{
    struct location location = {as->sources.top, as->statement};
    while (location.source->name.size)
        location = location.source->parent;
    struct diagnostic place;
    location_describe(location, &place);
    const uint32_t *number = name_map_get(&as->lines.file_numbers, slice_of(place.file));
    // The text of a file that a line marker names is not known.
    const struct slice text = place.file == location.source->file ? location.source->whole_file : (struct slice){0};
    return (struct line_row){.file = number ? *number : add_file(as, place.file, text),
                             .line = (uint32_t)place.line,
                             .flags = LINE_IS_STATEMENT};
}

void debug_note_instruction(struct assembler *as)
{
    debug_add_row(as, current_line(as));
}

void debug_note_label(struct assembler *as, const struct asm_symbol *symbol)
{
    if (symbol->temporary || !(as->sections.current->section->flags & SHF_EXECINSTR))
        return;
    const struct line_row line = current_line(as);
    *ASM_PUSH(as, as->lines.labels) = (struct debug_label){symbol, line.file, line.line};
}

static void emit_address_ranges(struct assembler *as, struct asm_symbol *unit)
{
    enter_debug_section(as, ".debug_aranges", 0);
    struct asm_symbol *end = begin_length(as);
    asm_emit_number(as, 2, 2); // The version.
    emit_address(as, unit, 0, DEBUG_OFFSET_SIZE);
    EMIT_BYTES(as, DEBUG_ADDRESS_SIZE, 0, 0, 0, 0, 0); // No segments, and padding up to the size of a range.
    for (size_t i = 0; i < as->lines.sections.count; i++) {
        emit_address(as, as->lines.sections.items[i]->symbol, 0, DEBUG_ADDRESS_SIZE);
        asm_emit_number(as, as->lines.sections.items[i]->size, DEBUG_ADDRESS_SIZE);
    }
    asm_emit_zeros(as, 2 * DEBUG_ADDRESS_SIZE);
    end_length(as, end);
}

static struct asm_symbol *emit_range_list(struct assembler *as)
{
    enter_debug_section(as, ".debug_rnglists", 0);
    struct asm_symbol *end = begin_length(as);
    asm_emit_number(as, as->lines.version, 2);
    EMIT_BYTES(as, DEBUG_ADDRESS_SIZE, 0, 0, 0, 0, 0); // No segments, and no table of offsets.
    struct asm_symbol *list = asm_label_here(as);
    for (size_t i = 0; i < as->lines.sections.count; i++) {
        EMIT_BYTES(as, RANGE_START_LENGTH);
        emit_address(as, as->lines.sections.items[i]->symbol, 0, DEBUG_ADDRESS_SIZE);
        emit_leb(as, (int64_t)as->lines.sections.items[i]->size, false);
    }
    EMIT_BYTES(as, RANGE_END_OF_LIST);
    end_length(as, end);
    return list;
}

static struct asm_symbol *emit_older_range_list(struct assembler *as)
{
    enter_debug_section(as, ".debug_ranges", 0);
    struct asm_symbol *list = asm_label_here(as);
    for (size_t i = 0; i < as->lines.sections.count; i++) {
        asm_emit_number(as, UINT64_MAX, DEBUG_ADDRESS_SIZE); // A base address follows.
        emit_address(as, as->lines.sections.items[i]->symbol, 0, DEBUG_ADDRESS_SIZE);
        asm_emit_zeros(as, DEBUG_ADDRESS_SIZE);
        asm_emit_number(as, as->lines.sections.items[i]->size, DEBUG_ADDRESS_SIZE);
    }
    asm_emit_zeros(as, 2 * DEBUG_ADDRESS_SIZE);
    return list;
}

static void emit_abbreviations(struct assembler *as, bool has_ranges)
{
    const uint8_t offset_form = as->lines.version >= 4 ? FORM_SEC_OFFSET : FORM_DATA4;
    enter_debug_section(as, ".debug_abbrev", 0);
    EMIT_BYTES(as, ABBREVIATION_UNIT, TAG_COMPILE_UNIT, true, AT_STMT_LIST, offset_form);
    if (has_ranges)
        EMIT_BYTES(as, AT_RANGES, offset_form);
    else
        EMIT_BYTES(as, AT_LOW_PC, FORM_ADDR, AT_HIGH_PC, FORM_ADDR);
    EMIT_BYTES(as, AT_NAME, FORM_STRING);
    if (working_directory(as).size)
        EMIT_BYTES(as, AT_COMP_DIR, FORM_STRING);
    EMIT_BYTES(as, AT_PRODUCER, FORM_STRING, AT_LANGUAGE, FORM_DATA2, 0, 0);
    EMIT_BYTES(as, ABBREVIATION_LABEL, TAG_LABEL, false, AT_NAME, FORM_STRING, AT_DECL_FILE, FORM_DATA4, AT_DECL_LINE,
               FORM_DATA4, AT_LOW_PC, FORM_ADDR, 0, 0, 0);
}

static void emit_label(struct assembler *as, const struct debug_label *label)
{
    const struct slice name = label->symbol->name;
    const size_t underscore = slice_starts_with(name, "_"); // A debugger knows the name as the language spelled it.
    EMIT_BYTES(as, ABBREVIATION_LABEL);
    emit_terminated(as, (struct slice){name.data + underscore, name.size - underscore});
    asm_emit_number(as, label->file, sizeof label->file);
    asm_emit_number(as, label->line, sizeof label->line);
    emit_address(as, position_section(label->symbol->position)->symbol, position_offset(label->symbol->position),
                 DEBUG_ADDRESS_SIZE);
}

static void emit_unit(struct assembler *as, struct asm_symbol *abbreviations, struct asm_symbol *line_table,
                      struct asm_symbol *ranges)
{
    const struct line_state *lines = &as->lines;
    enter_debug_section(as, ".debug_info", 0);
    struct asm_symbol *end = begin_length(as);
    asm_emit_number(as, lines->version, 2);
    if (lines->version >= 5)
        EMIT_BYTES(as, UNIT_COMPILE, DEBUG_ADDRESS_SIZE);
    emit_address(as, abbreviations, 0, DEBUG_OFFSET_SIZE);
    if (lines->version < 5)
        EMIT_BYTES(as, DEBUG_ADDRESS_SIZE);
    EMIT_BYTES(as, ABBREVIATION_UNIT);
    emit_address(as, line_table, 0, DEBUG_OFFSET_SIZE);
    if (ranges) {
        emit_address(as, ranges, 0, DEBUG_OFFSET_SIZE);
    } else {
        emit_address(as, lines->sections.items[0]->symbol, 0, DEBUG_ADDRESS_SIZE);
        emit_address(as, lines->sections.items[0]->symbol, lines->sections.items[0]->size, DEBUG_ADDRESS_SIZE);
    }
    emit_terminated(as, relative_name(as, as->object->name));
    if (working_directory(as).size)
        emit_terminated(as, working_directory(as));
    emit_terminated(as, SLICE("Wavesmith"));
    asm_emit_number(as, LANGUAGE_ASSEMBLER, 2);
    for (size_t i = 0; i < lines->labels.count; i++)
        emit_label(as, &lines->labels.items[i]);
    asm_emit_zeros(as, 1);
    end_length(as, end);
}

void emit_source_description(struct assembler *as, struct asm_symbol *line_table)
{
    const bool has_ranges = as->lines.sections.count > 1 && as->lines.version >= 3;
    enter_debug_section(as, ".debug_info", 0);
    struct asm_symbol *unit = asm_label_here(as);
    enter_debug_section(as, ".debug_abbrev", 0);
    struct asm_symbol *abbreviations = asm_label_here(as);
    emit_abbreviations(as, has_ranges);
    emit_address_ranges(as, unit);
    struct asm_symbol *ranges = NULL;
    if (has_ranges)
        ranges = as->lines.version >= 5 ? emit_range_list(as) : emit_older_range_list(as);
    emit_unit(as, abbreviations, line_table, ranges);
}
