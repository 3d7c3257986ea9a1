#include "codec/build.h"

struct part {
    const struct form *forms;
    enum suffix suffix;
    struct argument arguments[MAX_OPERANDS];
    size_t count;
};

struct builder {
    const struct recipe *recipe;
    struct encoder encoder;
    struct part parts[2];
    struct address address;
    struct message *error;
    struct refusal nearest; // Its form is NULL until one has been tried.
    struct instruction nearest_instruction;
};

static bool find_forms(struct builder *builder, const char *mnemonic, struct part *part)
{
    char padded[NAME_PADDING + 16] = {0};
    struct slice name = {padded, strnlen(mnemonic, NAME_PADDING + 8)};
    memcpy(padded, mnemonic, name.size);
    part->suffix = split_suffix(&name);
    const int number = find_mnemonic(name);
    const struct processor *processor = builder->encoder.target->processor;
    part->forms = number < 0 ? NULL : first_form(processor->generation, (size_t)number);
    if (!part->forms)
        message_add(builder->error, "%s has no instruction %s", processor->name, mnemonic);
    return part->forms;
}

static bool convert_special(const struct target *target, const struct operand *operand, struct argument *out)
{
    FOR_ROWS (register, row) {
        if (row->special == operand->index && row->widths >> width_of(operand->count) & 1 &&
            target_meets(target, row->when)) {
            make_named_argument(out, row);
            return true;
        }
    }
    return false;
}

static bool convert_scalar(const struct target *target, const struct operand *operand, struct argument *out)
{
    const bool is_ttmp = operand->kind == OPERAND_TTMP;
    out->classes = CLASS(SGPR);
    out->code = (uint16_t)(operand->index + (is_ttmp ? target->ttmp_code : 0));
    out->count = operand->count;
    return operand->count && operand->index % scalar_alignment(operand->count) == 0 &&
           operand->index + operand->count <= (is_ttmp ? target->ttmp_count : target->sgpr_count);
}

static bool convert_vector(const struct target *target, const struct operand *operand, struct argument *out)
{
    make_vgpr_argument(out, operand->index, operand->count);
    if (operand->kind == OPERAND_AGPR)
        out->classes = CLASS(AGPR);
    else if (operand->flags & (OPERAND_LOW_HALF | OPERAND_HIGH_HALF))
        make_half_argument(out, operand->flags & OPERAND_HIGH_HALF);
    return operand->count && operand->index < VGPR_COUNT &&
           (operand->index + operand->count <= VGPR_COUNT || target_has(target, FEATURE_VGPR_WINDOWS));
}

static bool convert(const struct target *target, const struct operand *operand, struct argument *out)
{
    *out = (struct argument){.classes = NUMBER_CLASSES, .number.bits = operand->value};
    out->marks =
        (uint8_t)((operand->flags & OPERAND_NEG ? MARK_NEG : 0) | (operand->flags & OPERAND_ABS ? MARK_ABS : 0) |
                  (operand->flags & OPERAND_SEXT ? MARK_SEXT : 0));
    switch (operand->kind) {
    case OPERAND_VGPR:
    case OPERAND_AGPR:
        return convert_vector(target, operand, out);
    case OPERAND_SGPR:
    case OPERAND_TTMP:
        return convert_scalar(target, operand, out);
    case OPERAND_SPECIAL:
        return convert_special(target, operand, out);
    case OPERAND_OFF:
        out->classes = CLASS(OFF);
        return true;
    case OPERAND_BRANCH:
        out->number.bits /= 4;
        return operand->value % 4 == 0 && fits_signed(out->number.bits, 16);
    case OPERAND_CONSTANT:
    case OPERAND_LITERAL:
        out->number.is_bits = true;
        out->number.forced = operand->kind == OPERAND_CONSTANT ? FORCED_NONE
                             : operand->count > 1              ? FORCED_LITERAL64
                                                               : FORCED_LITERAL;
        return true;
    default:
        return operand->kind == OPERAND_IMMEDIATE;
    }
}

// Whatever VGPRs follow the first entry of an address list are its other entries.
static bool add_operand(struct builder *builder, const struct operand *operand)
{
    struct part *part = &builder->parts[(operand->flags & OPERAND_SECOND_HALF) != 0];
    struct address *address = &builder->address;
    if (!part->forms)
        return false;
    const struct layout *layout = form_layout(part->forms);
    const bool continues_list = part->count && part->count <= layout->operand_count && operand->kind == OPERAND_VGPR &&
                                part->arguments[part->count - 1].address;
    struct argument argument;
    if (!convert(builder->encoder.target, operand, &argument) ||
        (continues_list ? address->entry_count == MAX_ADDRESS_ENTRIES : part->count == MAX_OPERANDS))
        return false;
    const struct slot *slot = part->count < layout->operand_count ? layout_slot(layout, part->count) : NULL;
    if (continues_list || (slot && slot->notation == NOTATION_ADDRESS_LIST && takes_address_list(slot))) {
        address->first[address->entry_count] = (uint8_t)operand->index;
        address->count[address->entry_count++] = operand->count;
        argument.address = address;
    }
    if (!continues_list)
        part->arguments[part->count++] = argument;
    return true;
}

static enum field field_named(const char *name)
{
    enum field field = FIELD_COUNT - 1;
    while (field != FIELD_NO_FIELD && strcmp(field_names[field], name) != 0)
        field--;
    return field;
}

static bool put_modifiers(struct builder *builder, const struct form *form, size_t count)
{
    struct encoder *encoder = &builder->encoder;
    const struct layout *layout = form_layout(form);
    uint32_t given = 0;
    for (const struct named_modifier *modifier = builder->recipe->modifiers; count--; modifier++) {
        const enum field field = field_named(modifier->name);
        size_t i = 0;
        while (i < layout->modifier_count && layout_modifier(layout, i)->field != field)
            i++;
        if (i == layout->modifier_count || layout_modifier(layout, i)->notation == NOTATION_HIDDEN)
            return refuse(encoder, REASON_MODIFIER_NOT_TAKEN, NULL, NULL, field);
        given |= 1U << i;
        if (!encode_number(encoder, layout_modifier(layout, i), NULL, modifier->value))
            return false;
    }
    return encode_required(encoder, given);
}

// `second` is NULL unless the instruction is dual-issue.
static bool try_forms(struct builder *builder, const struct form *first, const struct form *second)
{
    struct encoder *encoder = &builder->encoder;
    const struct part *parts = builder->parts;
    if (encode_operands(encoder, first, parts[0].arguments, parts[0].count) &&
        (!second || encode_operands(encoder, second, parts[1].arguments, parts[1].count)) &&
        put_modifiers(builder, second ? second : first, builder->recipe->modifier_count) && encode_finish(encoder))
        return true;
    if (!builder->nearest.form || encoder->refusal.reason > builder->nearest.reason) {
        builder->nearest = encoder->refusal;
        builder->nearest_instruction = *encoder->instruction;
    }
    return false;
}

static bool match(struct builder *builder)
{
    const struct part *parts = builder->parts;
    FOR_FORMS (parts[0].forms, first) {
        if (!is_candidate(&builder->encoder, first, parts[0].suffix) || first->flags & FORM_SECOND_HALF ||
            !(first->flags & FORM_FIRST_HALF) != !parts[1].forms)
            continue;
        if (!parts[1].forms && try_forms(builder, first, NULL))
            return true;
        FOR_FORMS (parts[1].forms, second)
            if (are_partners(first, second) && try_forms(builder, first, second))
                return true;
    }
    return false;
}

bool build_instruction(const struct target *target, const struct recipe *recipe, struct instruction *out,
                       struct message *error)
{
    struct builder builder = {.recipe = recipe, .error = error};
    builder.encoder = (struct encoder){.target = target, .instruction = out, .lenient = true};
    if (!find_forms(&builder, recipe->mnemonic, &builder.parts[0]) ||
        (recipe->second_mnemonic && !find_forms(&builder, recipe->second_mnemonic, &builder.parts[1])))
        return false;
    for (size_t i = 0; i < recipe->operand_count; i++) {
        if (!(recipe->operands[i].flags & OPERAND_IMPLICIT) && !add_operand(&builder, &recipe->operands[i])) {
            message_add(error, "operand %zu is not valid for %s on %s", i, recipe->mnemonic, target->processor->name);
            return false;
        }
    }
    for (size_t i = 0; i < recipe->modifier_count; i++) {
        if (!field_named(recipe->modifiers[i].name)) {
            message_add(error, "unknown modifier '%s'", recipe->modifiers[i].name);
            return false;
        }
    }
    if (match(&builder))
        return true;
    if (builder.nearest.form)
        describe_refusal(target, &builder.nearest, &builder.nearest_instruction, error);
    else
        message_add(error, "%s has no such form of %s", target->processor->name, recipe->mnemonic);
    return false;
}
