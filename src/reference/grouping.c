#include "reference/grouping.h"

void add_to_group(struct grouping *grouping, struct buffer *text, const struct processor *processor)
{
    struct group *group = name_map_get(&grouping->by_text, buffer_slice(text));
    if (!group) {
        group = MEMORY_NEW(text->memory, struct group);
        group->text = slice_copy(text->memory, buffer_slice(text));
        *name_map_slot(text->memory, &grouping->by_text, slice_of(group->text)) = group;
        *VECTOR_PUSH(text->memory, grouping->groups) = group;
    }
    group->has[processor - processors] = true;
    text->size = 0;
}
