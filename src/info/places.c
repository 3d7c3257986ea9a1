#include "info/places.h"

#include "base/bytes.h"
#include "codec/instruction.h"

#include <inttypes.h>

enum { MOST_CANDIDATES = 8, BYTES_IN_A_NAME = 16 };

static bool is_before(struct slice a, struct slice b)
{
    const int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order < 0 : a.size < b.size;
}

// Of several at one offset, the choice must not depend on their order in the file.
static const struct object_symbol *symbol_holding(const struct code_object *code, struct place place)
{
    const struct function *function = function_at(code, place);
    if (function && function->symbol)
        return function->symbol;
    const struct section_index *index = section_index(code, place.section);
    const struct object_symbol *best = NULL;
    size_t i = first_symbol_from(index, place.offset + 1);
    for (size_t tried = 0; i-- > 0 && tried < MOST_CANDIDATES; tried++) {
        const struct object_symbol *symbol = index->symbols.items[i];
        if (best && symbol->value < best->value)
            break;
        const bool holds = symbol->size ? place.offset - symbol->value < symbol->size : best || !tried;
        if (holds && (!best || is_before(symbol->name, best->name)))
            best = symbol;
    }
    return best;
}

static void append_offset(struct buffer *out, int64_t offset)
{
    if (offset)
        buffer_printf(out, "%+" PRId64, offset);
}

static void append_first_bytes(struct buffer *out, const struct code_object *code, struct place place)
{
    const struct section_index *index = section_index(code, place.section);
    const size_t next = first_symbol_from(index, place.offset + 1);
    uint64_t end = next < index->symbols.count ? index->symbols.items[next]->value : place.section->size;
    end = end < place.section->size ? end : place.section->size;
    end = end - place.offset < BYTES_IN_A_NAME ? end : place.offset + BYTES_IN_A_NAME;
    while (end > place.offset && !place.section->data[end - 1])
        end--;
    buffer_append_char(out, '{');
    for (uint64_t at = place.offset; at < end; at++)
        buffer_printf(out, "%02x", (uint8_t)place.section->data[at]);
    buffer_append_char(out, '}');
}

static void append_plain_name(struct buffer *out, const struct code_object *code, struct place place)
{
    const struct object_symbol *symbol = place.section ? symbol_holding(code, place) : NULL;
    buffer_append_slice(out, symbol ? symbol->name : place.section ? place.section->name : SLICE("nowhere"));
    if (!symbol && place.section && place.section->data && !(place.section->flags & (SHF_WRITE | SHF_EXECINSTR)))
        append_first_bytes(out, code, place);
    else
        append_offset(out, (int64_t)(place.offset - (symbol ? symbol->value : 0)));
}

void append_target_name(struct buffer *out, const struct code_object *code, const struct object_relocation *relocation)
{
    const struct object_symbol *symbol = relocation->symbol;
    if (symbol && symbol->type == STT_SECTION) {
        append_plain_name(out, code, place_from_symbol(code, symbol, relocation->addend));
        return;
    }
    buffer_append_slice(out, symbol ? symbol->name : SLICE("0"));
    append_offset(out, relocation->addend);
}

void append_place_name(struct buffer *out, const struct code_object *code, struct place place)
{
    const struct object_relocation *entry =
        place.section && slice_is(place.section->name, ".got") ? relocation_at(code, place) : NULL;
    if (!entry) {
        append_plain_name(out, code, place);
        return;
    }
    append_target_name(out, code, entry);
    buffer_append_text(out, "@got");
}

uint64_t unpadded_end(const struct code_object *code, const struct function *function)
{
    const char *const bytes = function->section->data;
    const uint64_t least = function->symbol && function->symbol->size ? function->end : function->start;
    uint64_t end = function->limit;
    struct instruction instruction;
    while (bytes && end >= least + 4 &&
           (!load32(bytes + end - 4) || (decode_instruction(&code->target, bytes + end - 4, 4, &instruction) &&
                                         instruction_has_trait(&instruction, TRAIT_PADDING))))
        end -= 4;
    return end;
}

bool holds_data(const struct object_section *section)
{
    return (section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC && section->type != SHT_NOTE &&
           !slice_is(section->name, ".eh_frame");
}
