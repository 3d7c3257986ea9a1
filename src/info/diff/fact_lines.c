// Lines for all that is not code, each a name and its value.
#include "info/diff/lines.h"

#include "base/bytes.h"
#include "base/escape.h"
#include "info/places.h"
#include "object/kernels.h"

#include <inttypes.h>
#include <xxhash.h>

void end_line(struct lines *lines, size_t start, uint64_t address)
{
    const size_t size = lines->text.size - start;
    *VECTOR_PUSH(lines->text.memory, lines->list) = (struct line){start, size, address, NO_PARTNER};
    *VECTOR_PUSH(lines->text.memory, lines->keys) = XXH3_64bits(lines->text.data + start, size);
}

__attribute__((format(printf, 2, 3))) static void add_line(struct lines *lines, const char *format, ...)
{
    const size_t start = lines->text.size;
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&lines->text, format, arguments);
    va_end(arguments);
    end_line(lines, start, 0);
}

static void append_scalar(struct buffer *out, const struct metadata *node)
{
    if (node->kind == METADATA_STRING)
        buffer_append_slice(out, node->text);
    else if (node->kind == METADATA_FLOAT)
        buffer_printf(out, "%a", node->real);
    else if (node->kind == METADATA_BOOLEAN)
        buffer_append_text(out, node->number ? "true" : "false");
    else if (node->kind == METADATA_NEGATIVE || node->kind == METADATA_UNSIGNED)
        buffer_printf(out, node->kind == METADATA_NEGATIVE ? "%" PRId64 : "%" PRIu64, node->number);
    else
        buffer_append_text(out, node->kind == METADATA_LIST ? "[]" : node->kind == METADATA_MAP ? "{}" : "nil");
}

// Every line repeats the path, so a very long key is cut. The depth is limited by the reader.
// NOLINTNEXTLINE(misc-no-recursion)
static void add_metadata_lines(struct lines *lines, struct buffer *path, const struct metadata *node)
{
    enum { LONGEST_KEY = 128 };
    const size_t size = path->size;
    const size_t count = node->kind == METADATA_LIST || node->kind == METADATA_MAP ? node->count : 0;
    for (size_t i = 0; i < count; i++) {
        if (node->kind == METADATA_LIST)
            buffer_printf(path, "[%zu]", i);
        else
            append_scalar(path, &node->entries[i].key);
        path->size = path->size - size < LONGEST_KEY ? path->size : size + LONGEST_KEY;
        add_metadata_lines(lines, path, node->kind == METADATA_LIST ? &node->items[i] : &node->entries[i].value);
        path->size = size;
    }
    if (count)
        return;
    const size_t start = lines->text.size;
    buffer_printf(&lines->text, "metadata %s: ", buffer_text(path));
    append_scalar(&lines->text, node);
    end_line(lines, start, 0);
}

// Only bits that no field has, or that the fields cannot say, come as raw words.
static void add_descriptor_lines(struct lines *lines, const struct target *target, const struct kernel *kernel)
{
    char plain[DESCRIPTOR_SIZE] = {0};
    if (!kernel->is_version2) {
        struct descriptor_values values;
        descriptor_decode(target, kernel->descriptor_bytes.data, &values);
        for (size_t i = 0; i < DESCRIPTOR_FIELD_ROWS; i++)
            if (target_meets(target, descriptor_field_table[i].when))
                add_line(lines, DESCRIPTOR_DIRECTIVE_PREFIX "%s %" PRId64, descriptor_field_table[i].name,
                         values.numbers[i]);
        descriptor_encode(target, &values, plain, &(struct descriptor_error){0});
    }
    for (size_t at = 0; at + 4 <= kernel->descriptor_bytes.size; at += 4) {
        const uint32_t rest = load32(kernel->descriptor_bytes.data + at) ^ (at < sizeof plain ? load32(plain + at) : 0);
        if (rest && at - DESCRIPTOR_ENTRY_OFFSET >= sizeof(uint64_t))
            add_line(lines, ".wavesmith_descriptor_bits %zu, %#" PRIx32, at, rest);
    }
}

void add_kernel_lines(struct lines *lines, const struct code_object *code, const struct kernel_info *info)
{
    struct target target = code->target;
    target_set_feature(&target, FEATURE_WAVE64, info->kernel->wave64);
    char id[TARGET_ID_CAPACITY];
    add_line(lines, "target: %s", target_id(&target, id));
    add_line(lines, "code object version: %u", identity_version(code->object.identity));
    add_line(lines, "code: %" PRIu64 " bytes", info->code_size);
    add_line(lines, "VGPRs: %" PRIu64, info->vgprs);
    add_line(lines, "AGPRs: %" PRIu64, info->agprs);
    add_line(lines, "SGPRs: %" PRIu64, info->sgprs);
    add_line(lines, "LDS: %" PRIu64 " bytes", (uint64_t)info->demands.lds_size);
    add_line(lines, "scratch: %" PRIu64 " bytes", info->scratch_size);
    add_line(lines, "occupancy: %u waves", info->occupancy.waves);
    add_descriptor_lines(lines, &target, info->kernel);
    if (info->metadata)
        add_metadata_lines(lines, &(struct buffer){.memory = lines->text.memory}, info->metadata);
}

static void add_pointer_lines(struct lines *lines, const struct code_object *code, struct place start, uint64_t end)
{
    const struct object_relocation *relocations = section_index(code, start.section)->relocations;
    for (size_t i = first_relocation_from(code, start);
         i < start.section->relocations.count && relocations[i].offset < end; i++) {
        const size_t line = lines->text.size;
        buffer_printf(&lines->text, "pointer at +%" PRIu64 ": ", relocations[i].offset - start.offset);
        append_target_name(&lines->text, code, &relocations[i]);
        end_line(lines, line, 0);
    }
}

// Some linkers put the addend of a pointer in its field too.
static void append_without_pointers(struct buffer *out, const struct code_object *code, struct place start,
                                    uint64_t end)
{
    char *const copy =
        memcpy(buffer_reserve(out, end - start.offset), start.section->data + start.offset, end - start.offset);
    out->size += end - start.offset;
    const struct object_relocation *relocations = section_index(code, start.section)->relocations;
    for (size_t i = first_relocation_from(code, start);
         i < start.section->relocations.count && relocations[i].offset + 8 <= end; i++)
        if (relocations[i].type == RELOCATION_ABS64)
            store64(copy + (relocations[i].offset - start.offset), 0);
}

static void add_contents_line(struct lines *lines, const char *label, struct buffer *bytes)
{
    enum { MOST_SHOWN = 32 };
    const size_t start = lines->text.size;
    buffer_printf(&lines->text, "%s:", label);
    for (size_t i = 0; i < bytes->size && i < MOST_SHOWN; i++)
        buffer_printf(&lines->text, " %02x", (uint8_t)bytes->data[i]);
    if (bytes->size > MOST_SHOWN)
        buffer_printf(&lines->text, " ... (hash %016" PRIx64 ")", XXH3_64bits(bytes->data, bytes->size));
    end_line(lines, start, 0);
    buffer_free(bytes);
}

static uint64_t end_of(const struct object_symbol *symbol)
{
    const uint64_t size = symbol->section->size;
    return symbol->value < size && symbol->size < size - symbol->value ? symbol->value + symbol->size : size;
}

void add_variable_lines(struct lines *lines, const struct code_object *code, const struct object_symbol *symbol)
{
    const struct place start = {symbol->section, symbol->value};
    add_line(lines, "size: %" PRIu64 " bytes, %s", symbol->size,
             symbol->section->flags & SHF_WRITE ? "writable" : "read-only");
    if (!symbol->section->data || symbol->value >= end_of(symbol))
        return;
    struct buffer bytes = {.memory = lines->text.memory};
    append_without_pointers(&bytes, code, start, end_of(symbol));
    add_contents_line(lines, "contents", &bytes);
    add_pointer_lines(lines, code, start, end_of(symbol));
}

// Zeros at either end may be padding, which comes and goes with the layout.
static void add_unnamed_lines(struct lines *lines, const struct code_object *code, struct place start, uint64_t end)
{
    struct buffer bytes = {.memory = lines->text.memory};
    add_pointer_lines(lines, code, start, end);
    while (start.offset < end && !start.section->data[start.offset])
        start.offset++;
    while (end > start.offset && !start.section->data[end - 1])
        end--;
    if (start.offset >= end)
        return;
    append_without_pointers(&bytes, code, start, end);
    add_contents_line(lines, printable(bytes.memory, start.section->name), &bytes);
}

void add_other_lines(struct lines *lines, const struct code_object *code, const struct metadata *metadata)
{
    for (size_t i = 0; i < code->object.sections.count; i++) {
        const struct object_section *section = code->object.sections.items[i];
        if (!holds_data(section) || !section->data || slice_is(section->name, ".got"))
            continue;
        const struct section_index *index = section_index(code, section);
        struct place next = {section, 0};
        for (size_t j = 0; j < index->symbols.count; j++) {
            const struct object_symbol *symbol = index->symbols.items[j];
            if (symbol->size && symbol->value > next.offset && symbol->value <= section->size)
                add_unnamed_lines(lines, code, next, symbol->value);
            next.offset = symbol->size && end_of(symbol) > next.offset ? end_of(symbol) : next.offset;
        }
        add_unnamed_lines(lines, code, next, section->size);
    }
    for (size_t i = 0; metadata && metadata->kind == METADATA_MAP && i < metadata->count; i++) {
        const struct metadata_entry *entry = &metadata->entries[i];
        struct buffer path = {.memory = lines->text.memory};
        append_scalar(&path, &entry->key);
        const struct slice key = buffer_slice(&path);
        // Each kernel has lines for these.
        if (!slice_is(key, "amdhsa.kernels") && !slice_is(key, "Kernels") && !slice_is(key, "amdhsa.target") &&
            !slice_is(key, "amdhsa.version"))
            add_metadata_lines(lines, &path, &entry->value);
    }
}
