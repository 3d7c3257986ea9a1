// Finds where the old object has what the patched one has too.
#include "driver/replace/parts.h"

#include "base/search.h"
#include "base/sort.h"
#include "info/places.h"
#include "object/kernels.h"

enum { GOT_ENTRY_SIZE = 8 };

static int compare_pieces(const void *left, const void *right)
{
    const struct graft_piece *a = left;
    const struct graft_piece *b = right;
    const int order = compare_places(a->from, b->from);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

void sort_pieces(struct piece_list *list)
{
    sort_unless_sorted(list->pieces.items, list->pieces.count, sizeof(struct graft_piece), compare_pieces);
}

const struct graft_piece *piece_at(const struct piece_list *list, struct place place)
{
    if (!place.section)
        return NULL;
    const size_t count = PARTITION_POINT(list->pieces.count, i, compare_places(list->pieces.items[i].from, place) <= 0);
    const struct graft_piece *piece = count ? &list->pieces.items[count - 1] : NULL;
    return piece && piece->from.section == place.section && place.offset - piece->from.offset <= piece->size ? piece
                                                                                                             : NULL;
}

static bool has_room(struct place place, uint64_t size)
{
    return place.section && place.offset <= place.section->size && size <= place.section->size - place.offset;
}

static bool has_same_bytes(struct place a, struct place b, uint64_t size)
{
    if (!has_room(a, size) || !has_room(b, size) || !a.section->data != !b.section->data)
        return false;
    return !a.section->data || memcmp(a.section->data + a.offset, b.section->data + b.offset, size) == 0;
}

// With `is_checked`, relocate_pieces() makes sure that the bytes are the same.
static void share(struct graft *graft, struct place from, uint64_t size, struct place old, bool is_checked)
{
    *VECTOR_PUSH(graft->memory, graft->shared.pieces) =
        (struct graft_piece){from, size, address_of(graft->old, old),
                             is_checked && from.section->data ? old.section->data + old.offset : NULL};
}

static struct place place_of(const struct object_symbol *symbol)
{
    return (struct place){symbol->section, symbol->value};
}

// Where the old object has a symbol of that name and size, in a section of the same kind.
static struct place old_place_of(const struct graft *graft, const struct object_symbol *symbol)
{
    const struct object_symbol *old = name_map_get(&graft->old->symbols_by_name, symbol->name);
    const bool is_alike = old && old->size == symbol->size && old->section->flags == symbol->section->flags &&
                          old->section->type == symbol->section->type && has_room(place_of(old), old->size) &&
                          has_room(place_of(symbol), symbol->size);
    return is_alike ? place_of(old) : (struct place){0};
}

static const struct object_section *old_section_like(const struct graft *graft, const struct object_section *section)
{
    const struct object *old = &graft->old->code.object;
    for (size_t i = 0; i < old->sections.count; i++)
        if (slice_equal(old->sections.items[i]->name, section->name) && old->sections.items[i]->flags == section->flags)
            return old->sections.items[i];
    return NULL;
}

static struct slice target_name(struct memory *memory, const struct code_object *code,
                                const struct object_relocation *relocation)
{
    struct buffer name = {.memory = memory};
    append_target_name(&name, code, relocation);
    return buffer_slice(&name);
}

static bool has_same_pointers(const struct graft *graft, const struct object_section *section,
                              const struct object_section *old)
{
    for (size_t i = 0; i < section->relocations.count; i++) {
        const struct object_relocation *relocation = &section->relocations.items[i];
        const struct object_relocation *before =
            relocation_at(&graft->old->code, (struct place){old, relocation->offset});
        if (!before || !slice_equal(target_name(graft->memory, &graft->old->code, before),
                                    target_name(graft->memory, &graft->patched->code, relocation)))
            return false;
    }
    return true;
}

static bool has_same_symbols(const struct graft *graft, const struct object_section *section,
                             const struct object_section *old)
{
    const struct section_index *index = section_index(&graft->patched->code, section);
    for (size_t i = 0; i < index->symbols.count; i++) {
        const struct object_symbol *symbol = index->symbols.items[i];
        const struct object_symbol *before = name_map_get(&graft->old->symbols_by_name, symbol->name);
        if (symbol->binding != STB_LOCAL && !(before && before->section == old && before->value == symbol->value))
            return false;
    }
    return true;
}

// An entry that the old object lacks is no piece, so code that uses it cannot be relocated.
static void share_got(struct graft *graft, const struct object_section *got, const struct object_section *old)
{
    struct name_map entries = {0};
    for (size_t i = 0; old && i < old->relocations.count; i++)
        *name_map_slot(graft->memory, &entries,
                       target_name(graft->memory, &graft->old->code, &old->relocations.items[i])) =
            &old->relocations.items[i];
    for (size_t i = 0; i < got->relocations.count; i++) {
        const struct object_relocation *entry = &got->relocations.items[i];
        const struct object_relocation *before =
            name_map_get(&entries, target_name(graft->memory, &graft->patched->code, entry));
        // One byte short, so that the next entry does not pass for the end of this one.
        if (old && before)
            share(graft, (struct place){got, entry->offset}, GOT_ENTRY_SIZE - 1, (struct place){old, before->offset},
                  false);
    }
}

bool share_variables(struct graft *graft)
{
    const struct code_object *code = &graft->patched->code;
    for (size_t i = 0; i < code->kernels.count; i++)
        share(graft, place_of(graft->kernels[i].patched->descriptor), DESCRIPTOR_SIZE - 1,
              place_of(graft->kernels[i].old->descriptor), false);
    for (size_t i = 0; i < code->object.sections.count; i++) {
        const struct object_section *section = code->object.sections.items[i];
        if (!(section->flags & SHF_ALLOC) || !(section->flags & SHF_WRITE) || !section->size)
            continue;
        const struct object_section *old = old_section_like(graft, section);
        const struct place start = {section, 0};
        if (slice_is(section->name, ".got"))
            share_got(graft, section, old);
        else if (old && old->size == section->size && has_same_bytes(start, (struct place){old, 0}, section->size) &&
                 has_same_symbols(graft, section, old) && has_same_pointers(graft, section, old))
            share(graft, start, section->size, (struct place){old, 0}, true);
        else
            return elf_error(&graft->patched->elf,
                             "changes the variables in %.*s, which the other kernels of %s share; " PATCH_ALL,
                             SLICE_ARGS(section->name), graft->old->elf.name);
    }
    return true;
}

static bool share_function(struct graft *graft, const struct function *function)
{
    const uint64_t size = unpadded_end(&graft->patched->code, function) - function->start;
    if (function->kernel || !size)
        return true;
    const struct place old = function->symbol ? old_place_of(graft, function->symbol) : (struct place){0};
    if (!has_room(old, size))
        return false;
    share(graft, (struct place){function->section, function->start}, size, old, true);
    return true;
}

static bool is_zero(struct place start, uint64_t end)
{
    while (start.section->data && start.offset < end && !start.section->data[start.offset])
        start.offset++;
    return !start.section->data || start.offset == end;
}

// Bytes with no name may lie as far from the piece before them as they did, or from either end of their section.
static bool share_gap(struct graft *graft, struct place start, uint64_t end, struct place after_previous)
{
    const struct object_section *old = old_section_like(graft, start.section);
    const struct place candidates[] = {
        after_previous, {old, start.offset}, {old, old ? old->size - start.section->size + start.offset : 0}};
    for (size_t i = 0; i < COUNT_OF(candidates) && start.offset < end; i++) {
        if (has_same_bytes(start, candidates[i], end - start.offset)) {
            share(graft, start, end - start.offset, candidates[i], true);
            return true;
        }
    }
    return is_zero(start, end);
}

static bool share_constants(struct graft *graft, const struct object_section *section)
{
    const struct section_index *index = section_index(&graft->patched->code, section);
    struct place next = {section, 0};
    struct place after_previous = {0};
    for (size_t i = 0; i < index->symbols.count; i++) {
        const struct object_symbol *symbol = index->symbols.items[i];
        if (!symbol->size || symbol->value < next.offset)
            continue;
        const struct place old = old_place_of(graft, symbol);
        if (!old.section || !share_gap(graft, next, symbol->value, after_previous))
            return false;
        if (!is_descriptor_symbol(symbol))
            share(graft, place_of(symbol), symbol->size, old, true);
        next.offset = symbol->value + symbol->size;
        after_previous = (struct place){old.section, old.offset + symbol->size};
    }
    return share_gap(graft, next, section->size, after_previous);
}

bool share_functions_and_constants(struct graft *graft)
{
    const struct code_object *code = &graft->patched->code;
    for (size_t i = 0; i < code->functions.count; i++)
        if (!share_function(graft, &code->functions.items[i]))
            return false;
    for (size_t i = 0; i < code->object.sections.count; i++) {
        const struct object_section *section = code->object.sections.items[i];
        if (holds_data(section) && !(section->flags & SHF_WRITE) && !share_constants(graft, section))
            return false;
    }
    return true;
}

void share_exported_constants(struct graft *graft)
{
    const struct object *object = &graft->patched->code.object;
    for (size_t i = 0; i < object->symbols.count; i++) {
        const struct object_symbol *symbol = object->symbols.items[i];
        if (symbol->binding == STB_LOCAL || symbol->place != SYMBOL_IN_SECTION || !symbol->size ||
            !holds_data(symbol->section) || symbol->section->flags & SHF_WRITE || is_descriptor_symbol(symbol))
            continue;
        const struct place old = old_place_of(graft, symbol);
        if (has_same_bytes(place_of(symbol), old, symbol->size))
            share(graft, place_of(symbol), symbol->size - 1, old, false);
        else
            diagnostics_report(graft->patched->elf.diagnostics, SEVERITY_WARNING, graft->patched->elf.name,
                               "'%.*s' is new or changed, so only the replaced kernels see it: the other kernels and "
                               "the host do not",
                               SLICE_ARGS(symbol->name));
    }
}
