#include "syntax/glossary.h"

#include "codec/decode.h"
#include "syntax/plain.h"

static void forget_forms(struct glossary *glossary)
{
    memset(glossary->places, UNLEARNT_GLOSS, sizeof glossary->places);
    glossary->count = FIRST_GLOSS;
}

struct glossary *glossary_create(struct memory *memory, bool is_exact)
{
    struct glossary *glossary = memory_resize(memory, NULL, 1, sizeof *glossary);
    // No bytes have these.
    glossary->glosses[UNLEARNT_GLOSS] = glossary->glosses[ABSENT_GLOSS] = (struct gloss){.value = {1}};
    glossary->target = NULL;
    glossary->is_exact = is_exact;
    glossary->instruction = (struct instruction){0};
    return glossary;
}

void glossary_set_target(struct glossary *glossary, const struct target *target)
{
    if (!glossary->target || glossary->wave64 != target_has(target, FEATURE_WAVE64))
        forget_forms(glossary);
    glossary->target = target;
    glossary->wave64 = target_has(target, FEATURE_WAVE64);
}

static void gloss_operands(const struct glossary *glossary, const struct planned_operand *operands, struct gloss *gloss)
{
    const uint16_t misaligned = misaligned_kinds(glossary->target);
    for (size_t i = 0; i < gloss->count; i++) {
        struct planned_operand *operand = &gloss->operands[i];
        *operand = operands[i];
        operand->first[0] = operand->first[glossary->wave64];
        operand->doubts.decode |= glossary->is_exact ? misaligned : 0;
        operand->doubts.exact = glossary->is_exact ? operand->doubts.exact : 0;
        gloss->any_doubts[i] = operand->doubts.decode | operand->doubts.print | operand->doubts.exact | CODE_LITERAL;
    }
}

static void write_gloss(const struct glossary *glossary, const struct form *form, struct gloss *gloss)
{
    const struct layout *layout = form_layout(form);
    const struct planned_bits *bits = planned_bits(form);
    char head[NAME_PADDING + sizeof gloss->head];
    *gloss = (struct gloss){.head_size = (uint8_t)(put_mnemonic(head, form, printed_suffix(form)) - head),
                            .size = layout->size,
                            .count = layout->operand_count,
                            .safe_reads = glossary->is_exact ? count_safe_reads(glossary->target, form) : UINT8_MAX,
                            .shows_modifiers = bits->shows_modifiers};
    memcpy(gloss->head, head, sizeof gloss->head);
    bool is_usable = gloss->head_size <= sizeof gloss->head && !layout->has_step && !(form->flags & FORM_FIRST_HALF) &&
                     !form_uses_address(form) && (!glossary->is_exact || is_plain_form(glossary->target, form));
    for (size_t i = 0; i < COUNT_OF(gloss->fixed); i++) {
        gloss->fixed[i] = load64(layout->mask + 2 * i);
        gloss->value[i] = load64(layout->value + 2 * i) | (i ? 0 : form->opcode);
        gloss->initial[i] = load64(layout->initial + 2 * i);
        gloss->refused[i] = load64(bits->marks + 2 * i) | (glossary->is_exact ? load64(bits->doubted + 2 * i) : 0);
        gloss->modifiers[i] = load64(bits->modifiers + 2 * i);
        is_usable &= !(gloss->initial[i] & load64(bits->marks + 2 * i));
    }
    gloss->form = is_usable ? form : NULL;
    gloss_operands(glossary, planned_operands(form), gloss);
}

static uint8_t learn_form(struct glossary *glossary, const struct form *form)
{
    if (!may_decode_as(glossary->target, form, other_16bit_syntax(glossary->target)))
        return ABSENT_GLOSS;
    if (glossary->count == COUNT_OF(glossary->glosses))
        forget_forms(glossary);
    write_gloss(glossary, form, &glossary->glosses[glossary->count]);
    return (uint8_t)glossary->count++;
}

const struct gloss *search_gloss(struct glossary *glossary, const char *bytes)
{
    FOR_CANDIDATES (candidates_for(glossary->target, load32(bytes), false), list) {
        uint8_t place = glossary->places[list.first];
        if (place == UNLEARNT_GLOSS)
            glossary->places[list.first] = place = learn_form(glossary, &all_forms[list.first]);
        if (has_gloss(bytes, &glossary->glosses[place]))
            return &glossary->glosses[place];
    }
    return NULL;
}

char *settle_operand(struct glossary *glossary, const struct gloss *gloss, size_t index, const struct known_code *code,
                     char *out)
{
    const struct operand_doubts doubts = gloss->operands[index].doubts;
    const struct slot *slot = layout_slot(form_layout(gloss->form), index);
    struct instruction *instruction = &glossary->instruction;
    if (code->kind & doubts.decode)
        return NULL;
    if (code->kind & CODE_LITERAL) {
        instruction->literal_size = sizeof(uint32_t);
        instruction->size = gloss->size + sizeof(uint32_t);
    }
    if (code->kind & doubts.exact && !is_plain_operand(glossary->target, instruction, slot, code->kind))
        return NULL;
    return code->kind & doubts.print
               ? print_doubted_code(&(struct printer){glossary->target, instruction}, slot, code, out)
               : put_code(out, code);
}
