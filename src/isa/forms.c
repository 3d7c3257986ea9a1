#include "isa/forms.h"

static const char suffix_texts[SUFFIX_COUNT][16] = SUFFIX_TEXTS;

const char *suffix_text(enum suffix suffix)
{
    return suffix_texts[suffix];
}

enum suffix split_suffix(struct slice *name)
{
    if (name->size <= 4)
        return SUFFIX_NONE;
    const char *end = name->data + name->size;
    const uint32_t tail = load32(end - 4);
    enum suffix suffix = SUFFIX_NONE;
    if (tail == load32("_e32") || tail == load32("_e64")) {
        name->size -= 4;
        return tail == load32("_e32") ? SUFFIX_E32 : SUFFIX_E64;
    }
    if (tail == load32("_dpp"))
        suffix = slice_ends_with(*name, "_e64_dpp") ? SUFFIX_E64_DPP : SUFFIX_DPP;
    else if (tail == load32("sdwa") && end[-5] == '_')
        suffix = SUFFIX_SDWA;
    if (suffix)
        name->size -= strlen(suffix_texts[suffix]);
    return suffix;
}

const struct slot *find_slot(const struct layout *layout, enum field field)
{
    for (size_t i = (size_t)layout->operand_count + layout->modifier_count; i-- > 0;)
        if (layout_slot(layout, i)->field == field)
            return layout_slot(layout, i);
    return NULL;
}
