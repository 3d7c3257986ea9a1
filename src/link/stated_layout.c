// Follows the layout that a source states (object/layout.h). An edit may have added or removed sections since it was
// written: names that are no longer there are passed over, and a new section gets a segment of its own at the end.
#include "link/state.h"

#include "base/bytes.h"

static bool has_stated_tag(const struct linker *linker, int64_t tag)
{
    for (size_t i = 0; i < linker->layout->dynamic.count; i++)
        if (linker->layout->dynamic.items[i].tag == tag)
            return true;
    return false;
}

void link_find_stated_layout(struct linker *linker)
{
    static const struct stated_layout none = {0};
    linker->layout = &none;
    for (size_t i = linker->input_count; i-- > 0;)
        if (linker->inputs[i].object->layout)
            linker->layout = linker->inputs[i].object->layout;
    linker->allows_text_relocations = has_stated_tag(linker, DT_TEXTREL);
    for (size_t i = 0; i < linker->layout->segments.count; i++) {
        const struct layout_segment *segment = &linker->layout->segments.items[i];
        for (size_t j = 0; j < segment->sections.count; j++)
            *name_map_slot(linker->memory, &linker->stated_sections, segment->sections.items[j]) = linker;
    }
}

bool link_layout_names(const struct linker *linker, struct slice section)
{
    return name_map_get(&linker->stated_sections, section);
}

bool link_layout_allows(const struct linker *linker, struct slice table)
{
    return !linker->layout->segments.count || link_layout_names(linker, table);
}

static bool has_entry(const Elf64_Dyn *entries, size_t count, int64_t tag)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i].d_tag == tag)
            return true;
    return false;
}

void link_state_entries(struct linker *linker)
{
    const Elf64_Dyn *const own = linker->dynamic_entries.items;
    const size_t own_count = linker->dynamic_entries.count;
    linker->dynamic_entries = (__typeof__(linker->dynamic_entries)){0};
    uint64_t next_text = linker->stated_texts;
    for (size_t i = 0; i < linker->layout->dynamic.count; i++) {
        const struct layout_entry *entry = &linker->layout->dynamic.items[i];
        if (!dynamic_tag_is_computed(entry->tag) || has_entry(own, own_count, entry->tag))
            *VECTOR_PUSH(linker->memory, linker->dynamic_entries) =
                (Elf64_Dyn){entry->tag, {entry->text.size ? next_text : entry->value}};
        next_text += entry->text.size ? entry->text.size + 1 : 0;
    }
    // DT_RELACOUNT is only a hint, which some linkers leave out.
    for (size_t i = 0; i < own_count; i++)
        if (own[i].d_tag == DT_NULL || (own[i].d_tag != DT_RELACOUNT && !has_stated_tag(linker, own[i].d_tag)))
            *VECTOR_PUSH(linker->memory, linker->dynamic_entries) = own[i];
}

struct arranger {
    struct linker *linker;
    struct name_map by_name;
    VECTOR(struct output_section *) ordered;
};

static void place_next(struct arranger *arranger, struct output_section *section, struct segment *load)
{
    *VECTOR_PUSH(arranger->linker->memory, arranger->ordered) = section;
    section->index = (uint32_t)arranger->ordered.count;
    section->load = load;
    if (load)
        link_extend_segment(load, section);
}

static void fill_load(struct arranger *arranger, const struct layout_segment *stated, struct segment *load)
{
    for (size_t i = 0; i < stated->sections.count; i++) {
        struct output_section *section = name_map_get(&arranger->by_name, stated->sections.items[i]);
        if (section && !section->index)
            place_next(arranger, section, load);
    }
}

// Any other segment spans its sections, wherever the PT_LOADs have put them.
static void span_sections(struct arranger *arranger, const struct layout_segment *stated, struct segment *segment)
{
    for (size_t i = 0; i < stated->sections.count; i++) {
        struct output_section *section = name_map_get(&arranger->by_name, stated->sections.items[i]);
        if (!section || !section->load)
            continue;
        segment->first = !segment->first || section->index < segment->first->index ? section : segment->first;
        segment->last = !segment->last || section->index > segment->last->index ? section : segment->last;
    }
}

// The assembler makes .text whether the source uses it or not, so an empty section is not worth a segment.
static void place_unnamed_sections(struct arranger *arranger)
{
    struct linker *linker = arranger->linker;
    for (size_t i = 0; i < linker->sections.count; i++) {
        struct output_section *section = linker->sections.items[i];
        if (!section->index && !section->size)
            section->flags &= ~(uint64_t)SHF_ALLOC;
        if (section->index || !(section->flags & SHF_ALLOC))
            continue;
        place_next(arranger, section, link_add_segment(linker, PT_LOAD, link_permissions(section), LINK_PAGE));
        if (section->type == SHT_NOTE)
            link_extend_segment(link_add_segment(linker, PT_NOTE, PF_R, 1), section);
    }
    for (size_t i = 0; i < linker->sections.count; i++)
        if (!linker->sections.items[i]->index)
            place_next(arranger, linker->sections.items[i], NULL);
}

void link_arrange_as_stated(struct linker *linker)
{
    const struct stated_layout *layout = linker->layout;
    struct arranger arranger = {.linker = linker};
    for (size_t i = 0; i < linker->sections.count; i++) {
        struct output_section *section = linker->sections.items[i];
        void **slot =
            section->flags & SHF_ALLOC ? name_map_slot(linker->memory, &arranger.by_name, section->name) : NULL;
        if (slot && !*slot)
            *slot = section;
    }
    for (size_t i = 0; i < layout->segments.count; i++) {
        const struct layout_segment *stated = &layout->segments.items[i];
        struct segment *segment = link_add_segment(linker, stated->type, stated->flags, stated->alignment);
        segment->holds_headers = stated->has_headers && stated->type == PT_LOAD && !arranger.ordered.count;
        segment->fills_page = stated->fills_page;
        if (stated->type == PT_LOAD)
            fill_load(&arranger, stated, segment);
    }
    place_unnamed_sections(&arranger);
    for (size_t i = 0; i < layout->segments.count; i++)
        if (layout->segments.items[i].type != PT_LOAD)
            span_sections(&arranger, &layout->segments.items[i], linker->segments.items[i]);
    for (size_t i = 0; i < layout->places.count; i++) {
        struct output_section *section = name_map_get(&arranger.by_name, layout->places.items[i].section);
        if (section)
            section->stated_place = &layout->places.items[i];
    }
    for (size_t i = 0; i < arranger.ordered.count; i++)
        linker->sections.items[i] = arranger.ordered.items[i];
}

uint64_t link_stated_address(const struct output_section *section, uint64_t end)
{
    const uint64_t page = section->load->page;
    const uint64_t address = section->stated_place->address;
    if (address >= end)
        return address;
    if (section != section->load->first)
        return end;
    return align_up(end, page) + address % page;
}
