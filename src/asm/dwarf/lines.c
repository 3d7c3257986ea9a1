// .file and .loc, and the tables of files and rows that they fill.
#include "asm/dwarf/dwarf.h"

#include "asm/directives/directive.h"
#include "asm/source/literal.h"

#include <inttypes.h>

enum { LARGEST_FILE_GAP = 65536 };

static size_t directory_number(struct assembler *as, struct slice directory)
{
    struct line_state *lines = &as->lines;
    size_t *number = name_map_get(&lines->directory_numbers, directory);
    if (!number) {
        directory = *ASM_PUSH(as, lines->directories) = asm_keep_text(as, directory);
        *name_map_slot(as->memory, &lines->directory_numbers, directory) = number = ASM_NEW(as, size_t);
        *number = lines->directories.count;
    }
    return *number;
}

void debug_set_file(struct assembler *as, size_t number, struct slice directory, struct debug_file file)
{
    struct line_state *lines = &as->lines;
    if (!file.name.size)
        file.name = SLICE("<stdin>");
    if (!number)
        lines->compilation_directory = asm_keep_text(as, directory);
    if (slice_equal(directory, lines->compilation_directory))
        directory.size = 0;
    const char *slash = number && !directory.size ? memrchr(file.name.data, '/', file.name.size - 1) : NULL;
    if (slash) {
        directory = slice_between(file.name.data, slash + (slash == file.name.data));
        file.name = slice_between(slash + 1, file.name.data + file.name.size);
    }
    file.directory = directory.size ? directory_number(as, directory) : 0;
    file.name = asm_keep_text(as, file.name);
    file.source = asm_keep_text(as, file.source);
    while (lines->files.count <= number)
        *ASM_PUSH(as, lines->files) = (struct debug_file){0};
    lines->files.items[number] = file;
}

void debug_add_row(struct assembler *as, struct line_row row)
{
    struct asm_section *section = as->sections.current->section;
    if (!section->debug) {
        section->debug = ASM_NEW(as, struct debug_section);
        *ASM_PUSH(as, as->lines.sections) = section;
    }
    row.position = asm_here(as);
    *ASM_PUSH(as, section->debug->rows) = row;
}

void debug_place_line(struct assembler *as)
{
    if (as->lines.is_unplaced)
        debug_add_row(as, as->lines.current);
    as->lines.is_unplaced = false;
}

// file_attribute = 'md5' integer | 'source' string
static bool read_file_attribute(struct assembler *as, struct debug_file *file)
{
    if (asm_accept_word(as, "source"))
        return (file->has_source = asm_read_string(as, &file->source));
    struct wide_integer sum;
    if (!asm_accept_word(as, "md5"))
        return asm_expected(as, "'md5', 'source' or the end of the line");
    if (!asm_read_wide_integer(as, &sum))
        return false;
    const uint64_t big_endian[] = {__builtin_bswap64(sum.high), __builtin_bswap64(sum.low)};
    memcpy(file->checksum, big_endian, sizeof big_endian);
    return (file->has_checksum = true);
}

static void list_file(struct assembler *as, size_t number)
{
    const struct line_state *lines = &as->lines;
    const struct debug_file *file = &lines->files.items[number];
    const struct slice directory = file->directory ? lines->directories.items[file->directory - 1]
                                   : number        ? (struct slice){0}
                                                   : lines->compilation_directory;
    asm_list(as, "\t.file\t%zu ", number);
    if (directory.size) {
        asm_list_string(as, directory);
        asm_list(as, " ");
    }
    asm_list_string(as, file->name);
    for (size_t i = 0; file->has_checksum && i < DEBUG_CHECKSUM_SIZE; i++)
        asm_list(as, "%s%02x", i ? "" : " md5 0x", (unsigned char)file->checksum[i]);
    if (file->has_source) {
        asm_list(as, " source ");
        asm_list_string(as, file->source);
    }
    asm_list(as, "\n");
}

// A source that names files of its own is a compiler's output, and -g must leave its tables alone.
static void stop_describing_source(struct line_state *lines)
{
    for (size_t i = 0; i < lines->sections.count; i++)
        lines->sections.items[i]->debug = NULL;
    lines->sections.count = lines->files.count = lines->directories.count = 0;
    lines->directory_numbers = (struct name_map){0};
    lines->compilation_directory.size = 0;
    lines->describes_source = false;
}

// .file string | .file integer [string] string file_attribute*. The first form means nothing for this target.
static bool handle_file(struct assembler *as, int variant)
{
    (void)variant;
    const char *where = asm_peek(as);
    struct debug_file file = {0};
    struct slice directory = {0};
    uint64_t number;
    if (*where == '"')
        return asm_read_string(as, &file.name) && asm_expect_end(as);
    if (!asm_read_integer(as, &number) || !asm_read_string(as, &file.name))
        return false;
    if (*asm_peek(as) == '"' && (directory = file.name, !asm_read_string(as, &file.name)))
        return false;
    while (!asm_at_end(as))
        if (!read_file_attribute(as, &file))
            return false;
    struct line_state *lines = &as->lines;
    if (lines->describes_source)
        stop_describing_source(lines);
    if (number > lines->files.count + LARGEST_FILE_GAP || number > UINT32_MAX)
        return asm_error(as, where, "files must be numbered without gaps, and %" PRIu64 " is far beyond the last",
                         number);
    if (number && number < lines->files.count && lines->files.items[number].name.data)
        return asm_error(as, where, "the file number %" PRIu64 " is already taken", number);
    if (!number)
        lines->version = NEWEST_DWARF;
    if (number >= lines->files.count) {
        lines->last_file = asm_locate(as, where);
        if (!source_afford(as, where, number - lines->files.count, 4 * sizeof file))
            return false;
    }
    debug_set_file(as, number, directory, file);
    list_file(as, number);
    return true;
}

static bool check_field(struct assembler *as, const char *where, const char *what, uint64_t value, uint64_t most)
{
    return value <= most || as->options->allow_truncation ||
           asm_error(as, where, "the %s must be 0 to %" PRIu64 ", not %" PRId64, what, most, (int64_t)value);
}

// Leaves *out alone if no digit follows.
static bool read_plain_field(struct assembler *as, const char *what, uint64_t most, uint64_t *out)
{
    const char *where = asm_peek(as);
    return !char_is(*where, CHAR_DIGIT) || (asm_read_integer(as, out) && check_field(as, where, what, *out, most));
}

static bool read_field(struct assembler *as, const char *what, uint64_t most, uint64_t *out)
{
    const char *where = asm_peek(as);
    int64_t value = 0;
    const bool is_read = asm_read_number(as, &value);
    *out = (uint64_t)value;
    return is_read && check_field(as, where, what, *out, most);
}

static const struct {
    char name[16];
    uint8_t flag;
} row_flags[] = {
    {"basic_block", LINE_BASIC_BLOCK}, {"prologue_end", LINE_PROLOGUE_END}, {"epilogue_begin", LINE_EPILOGUE_BEGIN}};

// row_option = 'basic_block' | 'prologue_end' | 'epilogue_begin' | ('is_stmt' | 'isa' | 'discriminator') expression
static bool read_row_option(struct assembler *as, struct line_row *row)
{
    uint64_t value = 0;
    bool is_read = true;
    if (asm_accept_word(as, "is_stmt")) {
        is_read = read_field(as, "value of is_stmt", 1, &value);
        row->flags = (uint8_t)((row->flags & ~LINE_IS_STATEMENT) | (value ? LINE_IS_STATEMENT : 0));
        return is_read;
    }
    for (size_t i = 0; i < COUNT_OF(row_flags); i++) {
        if (asm_accept_word(as, row_flags[i].name)) {
            row->flags |= row_flags[i].flag;
            return true;
        }
    }
    if (asm_accept_word(as, "isa")) {
        is_read = read_field(as, "isa", UINT8_MAX, &value);
        row->isa = (uint8_t)value;
    } else if (asm_accept_word(as, "discriminator")) {
        is_read = read_field(as, "discriminator", UINT32_MAX, &value);
        row->discriminator = (uint32_t)value;
    } else {
        return asm_expected(as, "is_stmt, prologue_end, epilogue_begin, basic_block, isa or discriminator");
    }
    return is_read;
}

static void list_row(struct assembler *as, const struct line_row *row)
{
    asm_list(as, "\t.loc\t%u %u %u", row->file, row->line, row->column);
    for (size_t i = 0; i < COUNT_OF(row_flags); i++)
        if (row->flags & row_flags[i].flag)
            asm_list(as, " %s", row_flags[i].name);
    if ((row->flags ^ as->lines.current.flags) & LINE_IS_STATEMENT)
        asm_list(as, " is_stmt %d", row->flags & LINE_IS_STATEMENT);
    if (row->isa)
        asm_list(as, " isa %u", row->isa);
    if (row->discriminator)
        asm_list(as, " discriminator %u", row->discriminator);
    asm_list_comment(as);
    asm_list(as, ":%u:%u\n", row->line, row->column);
}

// .loc file [line [column]] row_option*
static bool handle_location(struct assembler *as, int variant)
{
    (void)variant;
    struct line_state *lines = &as->lines;
    const char *where = asm_peek(as);
    uint64_t file;
    uint64_t line = 0;
    uint64_t column = 0;
    if (!asm_read_integer(as, &file))
        return false;
    if (file ? file >= lines->files.count || !lines->files.items[file].name.data
             : lines->version < NEWEST_DWARF || !lines->files.count)
        return asm_error(as, where, "no .file directive has given the file number %" PRIu64, file);
    if (!read_plain_field(as, "line", UINT32_MAX, &line) || !read_plain_field(as, "column", UINT16_MAX, &column))
        return false;
    struct line_row row = {.file = (uint32_t)file,
                           .line = (uint32_t)line,
                           .column = (uint16_t)column,
                           .flags = lines->current.flags & LINE_IS_STATEMENT};
    while (!asm_at_end(as))
        if (!read_row_option(as, &row))
            return false;
    if (as->listing)
        list_row(as, &row);
    debug_place_line(as);
    lines->current = row;
    as->lines.is_unplaced = true;
    return true;
}

// .loc_label name
static bool handle_label(struct assembler *as, int variant)
{
    (void)variant;
    struct asm_symbol *label = asm_read_symbol(as);
    if (!label || !asm_expect_end(as))
        return false;
    if (!as->lines.files.count)
        return asm_error(as, as->statement, "there is no line table to label: a .file directive must come first");
    asm_list_symbol(as, ".loc_label\t", label, "\n");
    debug_add_row(as, (struct line_row){.label = label});
    return true;
}

const struct directive debug_line_directives[] = {
    {".file", handle_file, 0},
    {".loc", handle_location, 0},
    {".loc_label", handle_label, 0},
    {0},
};
