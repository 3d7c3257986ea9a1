// The quick way through an instruction: it reads the operands against one form, and puts each into the words at once.
//
// A plain register or a small integer costs a few steps; any other operand goes through the general parser and encoder.
// Whatever needs all the operands side by side (an error, a rule between them, a size that modifiers decide) is left
// to the general way, which starts again.
#include "codec/rules.h"
#include "syntax/plain_register.h"
#include "syntax/statement.h"

enum fit { FITS, MISFITS, UNDECIDED, REPORTED };

static inline void put_plain_code(struct instruction *instruction, const struct slot *slot, unsigned code)
{
    const unsigned low = slot->pieces[0].low;
    instruction->words[low / 32] |= (code - slot->base) >> slot->shift << (low % 32);
}

// Whether the slot's field is just an operand code, of a fixed number of registers.
static inline bool is_plain_slot(const struct slot *slot)
{
    return !((slot->flags & (SLOT_VARIES | SLOT_INDIRECT | SLOT_EVEN | SLOT_UNWRITTEN)) | slot->notation);
}

static inline const char *put_plain_register(struct statement *statement, const struct slot *slot, const char *p)
{
    struct encoder *encoder = &statement->encoder;
    struct plain_register plain;
    p = scan_plain_register(encoder->target, p, &plain);
    // An odd run may break an alignment rule, and a VGPR beside an AGPR the rule that they share a bit.
    if (!p || !(plain.classes & slot->accepts) || plain.count != slot->count || plain.code & (plain.count > 1))
        return NULL;
    if (slot->acc != NO_BIT) {
        if (get_bit(encoder->instruction, slot->acc))
            return NULL;
        encoder->shared_acc = encoder->shared_acc == NO_BIT ? slot->acc : encoder->shared_acc;
    }
    encoder->scalar_reads += slot->flags & SLOT_READ & (plain.code < VGPR_CODE);
    put_plain_code(encoder->instruction, slot, plain.code);
    note_plain_use(statement->out, plain);
    return p;
}

// 0 to 64 is the same inline constant in every type.
static inline const char *put_small_integer(struct statement *statement, const struct slot *slot, const char *p)
{
    unsigned value;
    const char *end = scan_short_index(p, &value);
    if (value > LARGEST_INLINE || (*p == '0' && end != p + 1) || !(slot->accepts & CLASS(INLINE)) ||
        (*end != '\n' && (load16(end) != load16(", ") || end[2] <= '/')))
        return NULL;
    put_plain_code(statement->encoder.instruction, slot, ZERO_CODE + value);
    return *end == '\n' ? end : end + 2;
}

static enum fit put_any_operand(struct statement *statement, const struct slot *slot, size_t index)
{
    struct half *half = statement->halves;
    struct argument *argument = &half->arguments[index];
    half->count = index;
    half->places[index] = statement->parser.p;
    if (at_statement_end(statement->parser.p) || statement->encoder.needs_sizing)
        return UNDECIDED;
    const enum outcome outcome = parse_operand(statement, half, slot, argument);
    if (outcome != FOUND)
        return outcome == FAILED ? REPORTED : UNDECIDED;
    statement->encoder.scalar_reads += slot->notation == NOTATION_VCC && slot->flags & SLOT_READ;
    return encode_argument(&statement->encoder, slot, argument) ? FITS : MISFITS;
}

static inline enum fit put_operands(struct statement *statement, const struct layout *layout, const char *p)
{
    const uint16_t *numbers = &layout_slots[layout->slots];
    const size_t count = layout->operand_count;
    for (size_t i = 0; i < count; i++) {
        const struct slot *slot = &all_slots[numbers[i]];
        const char *next = !is_plain_slot(slot)      ? NULL
                           : char_is(*p, CHAR_DIGIT) ? put_small_integer(statement, slot, p)
                                                     : put_plain_register(statement, slot, p);
        if (!next) {
            statement->parser.p = p;
            const enum fit fit = put_any_operand(statement, slot, i);
            // The text may have left out the optional operands.
            if (fit != FITS)
                return fit == MISFITS && layout->least_written != count ? UNDECIDED : fit;
            next = statement->parser.p;
        }
        p = next;
    }
    statement->halves[0].count = count;
    statement->halves[0].end = statement->halves[0].places[count] = p;
    return FITS;
}

// Only a modifier may be left. A stray operand would be the general way's to explain, or to give to a longer form.
static enum fit put_modifiers(struct statement *statement)
{
    struct half *half = statement->halves;
    const struct word *word = find_word(scan_name(half->end));
    if (!at_statement_end(half->end) && (!word || !word->field || word->register_row))
        return UNDECIDED;
    return match_modifiers(statement, half) ? FITS : statement->has_reported ? REPORTED : MISFITS;
}

static inline enum fit fit_form(struct statement *statement, const struct form *form, const char *operands)
{
    struct encoder *encoder = &statement->encoder;
    const struct layout *layout = form_layout(form);

    start_form(encoder, form);
    enum fit fit = put_operands(statement, layout, operands);
    if (fit == FITS && (*statement->halves[0].end != '\n' || layout->has_required))
        fit = put_modifiers(statement);
    if (fit != FITS)
        return fit;
    if (encoder->needs_sizing || !rules_surely_hold(encoder))
        return UNDECIDED;
    append_literal(encoder);
    return FITS;
}

enum outcome match_quickly(struct statement *statement)
{
    const struct half *half = statement->halves;
    const char *operands = statement->parser.p;
    enum fit fit = MISFITS;
    for (const struct form *form = half->forms; fit == MISFITS; form++) {
        if (is_candidate(&statement->encoder, form, half->suffix))
            fit = fit_form(statement, form, operands);
        if (form->flags & FORM_LAST)
            break;
    }
    statement->parser.p = operands;
    return fit == FITS ? FOUND : fit == REPORTED ? FAILED : ABSENT;
}
