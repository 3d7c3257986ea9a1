#include "asm/outline.h"

void close_stretch(struct assembler *as, const struct parsed_instruction *last)
{
    struct early_stretch *open = &as->outliner.open;
    if (last) {
        open->stretch.last = last->instruction.form;
        open->stretch.last_size = last->instruction.size;
        open->branch_target = last->fixup == INSTRUCTION_FIXUP_BRANCH ? last->deferred : NULL;
    }
    if (open->fragment && as->options->outline)
        *VECTOR_PUSH(as->memory, as->outliner.closed) = *open;
    open->fragment = NULL;
}

void export_outline(struct assembler *as)
{
    struct outline *outline = as->options->outline;
    if (!outline)
        return;
    close_stretch(as, NULL);
    const size_t count = as->outliner.closed.count;
    *outline = (struct outline){.target = as->target.processor ? &as->target : NULL,
                                .stretches = MEMORY_ARRAY(as->memory, struct stretch, count),
                                .count = count,
                                .declared_vgprs = MEMORY_ARRAY(as->memory, uint16_t, as->object->symbols.count)};
    for (size_t i = 0; i < as->outliner.declarations.count; i++) {
        const struct declared_vgprs *declared = &as->outliner.declarations.items[i];
        if (declared->descriptor->exported && declared->count > 0 && declared->count <= UINT16_MAX)
            outline->declared_vgprs[declared->descriptor->exported->ordinal] = (uint16_t)declared->count;
    }
    for (size_t i = 0; i < count; i++) {
        const struct early_stretch *early = &as->outliner.closed.items[i];
        const struct expression *target = early->branch_target;
        struct stretch *stretch = &outline->stretches[i];
        *stretch = early->stretch;
        stretch->start += early->fragment->shift;
        stretch->end += early->fragment->shift;
        stretch->section = early->fragment->subsection->section->exported->ordinal;
        stretch->goes_to_label =
            target && target->kind == EXPRESSION_SYMBOL && target->symbol->kind == ASM_SYMBOL_LABEL;
    }
}
