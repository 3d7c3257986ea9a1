#include "isa/target.h"

#include "base/suggest.h"
#include "isa/forms.h"

#include <stdarg.h>
#include <stdio.h>

const struct processor *processor_by_name(struct slice name)
{
    for (size_t i = 0; i < OLD_PROCESSOR_NAME_ROWS; i++)
        if (slice_is(name, old_processor_name_table[i].name))
            name = slice_of(old_processor_name_table[i].processor);
    for (size_t i = 0; i < PROCESSOR_COUNT; i++)
        if (slice_is(name, processors[i].name))
            return &processors[i];
    return NULL;
}

const struct processor *processor_by_elf_machine(unsigned elf_machine)
{
    for (size_t i = 0; i < PROCESSOR_COUNT; i++)
        if (processors[i].elf_machine == elf_machine)
            return &processors[i];
    return NULL;
}

static bool term_holds(const struct condition_term *term, unsigned generation, const struct feature_set *features)
{
    uint64_t unmet = ~(uint64_t)term->generations >> generation & 1;
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        unmet |= (term->required.words[i] & ~features->words[i]) | (term->forbidden.words[i] & features->words[i]);
    return !unmet;
}

bool processor_meets(const struct processor *processor, unsigned condition)
{
    // Terms are in the order of their conditions.
    for (const struct condition_term *term = condition_terms; term < condition_terms + CONDITION_TERM_COUNT; term++) {
        if (term->condition > condition)
            break;
        if (term->condition == condition && term_holds(term, processor->generation, &processor->features))
            return true;
    }
    return false;
}

static void work_out_conditions(struct target *target)
{
    // Copies, since the compiler must assume that a store into `holds` changes the originals.
    const struct feature_set features = target->features;
    const unsigned generation = target->processor->generation;
    memset(target->holds, 0, sizeof target->holds);
    for (const struct condition_term *term = condition_terms; term < condition_terms + CONDITION_TERM_COUNT; term++)
        target->holds[term->condition] |= term_holds(term, generation, &features);
}

void target_set_feature(struct target *target, enum feature feature, bool on)
{
    if (target_has(target, feature) == on)
        return;
    target->features.words[feature / 64] ^= UINT64_C(1) << (feature % 64);
    work_out_conditions(target);
}

static void fill_codes(struct target *target, unsigned first, unsigned count, enum operand_class operand_class)
{
    for (size_t code = first; code < first + count; code++)
        target->scalar_codes[0][code] = (struct scalar_code){.operand_class = (uint8_t)operand_class};
}

static void work_out_scalar_codes(struct target *target)
{
    fill_codes(target, 0, VGPR_CODE, OPERAND_CLASS_COUNT);
    FOR_ROWS (register_file, file) {
        if (!target_meets(target, file->when))
            continue;
        fill_codes(target, file->code, file->count, OPERAND_CLASS_SGPR);
        *(file->code ? &target->ttmp_count : &target->sgpr_count) = file->count;
        target->ttmp_code = file->code;
    }
    fill_codes(target, ZERO_CODE, LAST_INTEGER_CODE + 1 - ZERO_CODE, OPERAND_CLASS_INLINE);
    FOR_ROWS (inline_float, constant)
        fill_codes(target, constant->code, target_meets(target, constant->when), OPERAND_CLASS_INLINE);
    fill_codes(target, LITERAL_CODE, 1, OPERAND_CLASS_LITERAL);
    fill_codes(target, LITERAL64_CODE, target_has(target, FEATURE_LITERAL64), OPERAND_CLASS_LITERAL64);
    // Only named registers depend on the width.
    for (size_t width = 1; width < WIDTH_COUNT; width++)
        memcpy(target->scalar_codes[width], target->scalar_codes[0], sizeof target->scalar_codes[0]);
    for (size_t row = REGISTER_ROWS; row > 0; row--) {
        const struct register_row *named = &register_table[row - 1];
        for (size_t width = 0; width < WIDTH_COUNT; width++)
            if (named->widths >> width & 1 && target_meets(target, named->when))
                target->scalar_codes[width][named->code] = (struct scalar_code){named->class, (uint8_t)row};
    }
}

void target_init(struct target *target, const struct processor *processor)
{
    target->processor = processor;
    target->features = processor->features;
    target->xnack = target_has(target, FEATURE_XNACK_SUPPORT) ? SETTING_ANY : SETTING_UNSUPPORTED;
    target->sramecc = target_has(target, FEATURE_SRAMECC_SUPPORT) ? SETTING_ANY : SETTING_UNSUPPORTED;
    work_out_conditions(target);
    work_out_scalar_codes(target);
}

__attribute__((format(printf, 2, 3))) static bool refuse(struct target_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_name(struct target_error *error, const char *what, const struct suggestion *suggestion)
{
    if (!suggestion->best.size)
        return refuse(error, "unknown %s '%.*s'", what, SLICE_ARGS(suggestion->typed));
    return refuse(error, "unknown %s '%.*s'; did you mean '%.*s'?", what, SLICE_ARGS(suggestion->typed),
                  SLICE_ARGS(suggestion->best));
}

// Takes the text before `separator` off the front of *rest; after the last piece, rest->data is NULL.
static struct slice take_piece(struct slice *rest, char separator)
{
    const struct slice whole = *rest;
    const char *end = whole.size ? memchr(whole.data, separator, whole.size) : NULL;
    *rest = end ? slice_between(end + 1, whole.data + whole.size) : (struct slice){0};
    return end ? slice_between(whole.data, end) : whole;
}

static enum setting *setting_named(struct target *target, struct slice name)
{
    if (slice_is(name, "xnack"))
        return &target->xnack;
    return slice_is(name, "sramecc") ? &target->sramecc : NULL;
}

static bool choose_setting(struct target *target, struct slice name, bool on, struct target_error *error)
{
    enum setting *setting = setting_named(target, name);
    if (*setting == SETTING_UNSUPPORTED)
        return refuse(error, "%s has no %.*s setting", target->processor->name, SLICE_ARGS(name));
    *setting = on ? SETTING_ON : SETTING_OFF;
    target_set_feature(target, FEATURE_XNACK, target->xnack == SETTING_ON);
    return true;
}

// id = PROCESSOR (':' ('xnack' | 'sramecc') ('+' | '-'))*
bool target_parse_id(struct target *target, struct slice id, struct target_error *error)
{
    struct suggestion suggestion = {.typed = take_piece(&id, ':')};
    const struct processor *processor = processor_by_name(suggestion.typed);
    if (!processor) {
        for (size_t i = 0; i < PROCESSOR_COUNT; i++)
            suggestion_offer(&suggestion, slice_of(processors[i].name));
        return refuse_name(error, "processor", &suggestion);
    }
    target_init(target, processor);
    while (id.data) {
        const struct slice piece = take_piece(&id, ':');
        const bool on = slice_ends_with(piece, "+");
        const struct slice name = {piece.data, on || slice_ends_with(piece, "-") ? piece.size - 1 : 0};
        const enum setting *setting = setting_named(target, name);
        if (!setting)
            return refuse(error, "a target id takes xnack+, xnack-, sramecc+ or sramecc-, not '%.*s'",
                          SLICE_ARGS(piece));
        if (*setting == SETTING_ON || *setting == SETTING_OFF)
            return refuse(error, "the target id sets %.*s twice", SLICE_ARGS(name));
        if (!choose_setting(target, name, on, error))
            return false;
    }
    return true;
}

static bool is_inert_attribute(struct slice name)
{
    FOR_ROWS (inert_attributes, row)
        for (struct slice rest = slice_of(row->names); rest.data;)
            if (slice_equal(take_piece(&rest, ' '), name))
                return true;
    return false;
}

// attribute = ['+' | '-'] NAME
static bool apply_attribute(struct target *target, struct slice attribute, struct target_error *error)
{
    const bool on = attribute.data[0] != '-';
    const size_t sign = !on || attribute.data[0] == '+';
    struct suggestion suggestion = {.typed = {attribute.data + sign, attribute.size - sign}};
    const enum setting *setting = setting_named(target, suggestion.typed);
    if (setting)
        return (!on && *setting == SETTING_UNSUPPORTED) || choose_setting(target, suggestion.typed, on, error);
    bool is_known = false;
    FOR_ROWS (attribute, row) {
        if (!slice_is(suggestion.typed, row->name))
            continue;
        is_known = true;
        const enum attribute_effect effect = on ? row->plus : row->minus;
        const bool wanted = effect == ATTRIBUTE_EFFECT_ON;
        if (effect == ATTRIBUTE_EFFECT_NONE || target_has(target, row->feature) == wanted)
            continue;
        if (target_meets(target, row->when))
            target_set_feature(target, row->feature, wanted);
        else if (row->matters)
            return refuse(error, "%s does not take %.*s", target->processor->name, SLICE_ARGS(attribute));
    }
    if (is_known || is_inert_attribute(suggestion.typed))
        return true;
    FOR_ROWS (attribute, row)
        suggestion_offer(&suggestion, slice_of(row->name));
    return refuse_name(error, "attribute", &suggestion);
}

bool target_apply_attributes(struct target *target, struct slice list, struct target_error *error)
{
    bool all_known = true;
    while (list.data) {
        const struct slice attribute = take_piece(&list, ',');
        if (attribute.size)
            all_known &= apply_attribute(target, attribute, error);
    }
    return all_known;
}

char *target_id(const struct target *target, char out[TARGET_ID_CAPACITY])
{
    static const char sramecc[][10] = {[SETTING_OFF] = ":sramecc-", [SETTING_ON] = ":sramecc+"};
    static const char xnack[][8] = {[SETTING_OFF] = ":xnack-", [SETTING_ON] = ":xnack+"};
    (void)snprintf(out, TARGET_ID_CAPACITY, "%s%s%s", target->processor->name, sramecc[target->sramecc],
                   xnack[target->xnack]);
    return out;
}
