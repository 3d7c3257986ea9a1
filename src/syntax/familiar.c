#include "syntax/familiar.h"

#include "codec/encode.h"
#include "codec/recheck.h"
#include "syntax/notations.h"

// It has no expressions and hears no errors, so what the parsers read with it has no effects.
static const struct parse_host silent_host;

const char *skip_separator(const char *p)
{
    p = skip_blanks(p);
    if (*p == ',')
        return at_statement_end(p = skip_blanks(p + 1)) ? NULL : p;
    return at_statement_end(p) || char_is(*p, CHAR_NAME_START) || load16(p) == load16("::") ? p : NULL;
}

static bool put_constant(const struct target *target, const struct slot *slot, int64_t value,
                         struct instruction *instruction)
{
    const bool is_own_literal = slot->notation == NOTATION_LITERAL;
    struct constant constant;
    if (!(is_own_literal || slot->accepts & CLASS(LITERAL)) || slot->flags & SLOT_INDIRECT ||
        !make_constant(target, slot, (struct number){.bits = value}, 0, &constant) ||
        constant.is_cut + constant.doubt + constant.beyond_llvm || constant.literal_size != 4 ||
        instruction->literal_size)
        return false;
    if (!is_own_literal)
        put_piece(instruction, slot->pieces[0], LITERAL_CODE);
    instruction->words[instruction->size / 4] = (uint32_t)constant.literal;
    instruction->literal_size = 4;
    instruction->size += 4;
    return true;
}

static bool put_immediate(const struct slot *slot, int64_t value, struct instruction *instruction)
{
    int64_t least;
    int64_t most;
    slot_range(slot, &least, &most);
    put_value(instruction, slot, (uint64_t)value);
    return value >= least && value <= most && !(slot->flags & SLOT_STEP);
}

static bool is_plain_number(enum notation notation)
{
    return notation == NOTATION_UNSIGNED || notation == NOTATION_SIGNED || notation == NOTATION_HEX ||
           notation == NOTATION_SIGNED_HEX || notation == NOTATION_SMALL;
}

// A literal, an immediate or a wait. These need the slot, and share the parser's code.
static struct progress put_number(const struct target *target, const struct slot *slot, const char *p,
                                  struct instruction *instruction)
{
    struct parser parser = {target, &silent_host, p};
    struct expression_value value;
    const bool is_operand = slot->notation == NOTATION_REGISTER || slot->notation == NOTATION_LITERAL;
    bool is_put = false;
    if (slot->notation == NOTATION_WAITCNT || slot->notation == NOTATION_DEPCTR || slot->notation == NOTATION_DELAY) {
        is_put = parse_own_syntax(&parser, slot, &value) && put_immediate(slot, value.number, instruction);
    } else if (accept_plain_integer(&parser, EXPRESSION_WHOLE, &value.number)) {
        if (slot->notation == NOTATION_REGISTER && !(slot->accepts & NUMBER_CLASSES))
            return (struct progress){NULL, MISFIT};
        is_put = is_operand ? put_constant(target, slot, value.number, instruction)
                            : is_plain_number(slot->notation) && put_immediate(slot, value.number, instruction);
    }
    return (struct progress){is_put ? parser.p : NULL, is_operand};
}

struct progress put_rare_operand(struct vocabulary *vocabulary, const struct stencil *stencil,
                                 const struct stencil_step *step, const char *p, struct parsed_instruction *out)
{
    p = skip_blanks(p);
    const size_t size = word_size(p);
    const bool is_long_hex = *p == '0' && size > strlen("0x40");
    const struct operand_term *term =
        is_long_hex || step->doubted == UINT32_MAX ? NULL : find_term(vocabulary, (struct slice){p, size});
    if (term && term_fits(term, step)) {
        note_maxima(load_bytes16((const char *)term), out);
        return (struct progress){p + size, put_term(term, step, &out->instruction)};
    }
    if (term && term->meaning >> KINDS_SHIFT & step->misfits)
        return (struct progress){NULL, MISFIT};
    const struct slot *slot = layout_slot(form_layout(stencil->form), (size_t)(step - stencil->steps));
    const struct progress number = put_number(vocabulary->target, slot, p, &out->instruction);
    return number.p || step->misfits ? number : (struct progress){0};
}

const char *finish_rare_line(const struct target *target, const char *p, struct instruction *instruction)
{
    p = skip_blanks(p);
    if (at_statement_end(p))
        return p;
    const struct slot *slot = load32(p) == load32("offs") && load32(p + 3) == load32("set:")
                                  ? find_modifier(form_layout(instruction->form), FIELD_OFFSET)
                                  : NULL;
    struct parser parser = {target, &silent_host, p + strlen("offset:")};
    int64_t value;
    return slot && (is_plain_number(slot->notation) || slot->notation == NOTATION_SWIZZLE) &&
                   accept_plain_integer(&parser, EXPRESSION_WHOLE, &value) && at_statement_end(parser.p) &&
                   put_immediate(slot, value, instruction)
               ? parser.p
               : NULL;
}

static const struct stencil *find_half(const struct stencil *stencil, enum form_flag half)
{
    while (stencil && !(stencil->form->flags & half))
        stencil = stencil->has_next ? stencil + 1 : NULL;
    return stencil && stencil->is_usable ? stencil : NULL;
}

// Only the first pair of forms is tried.
const char *parse_familiar_dual(struct vocabulary *vocabulary, const struct stencil *stencil, const char *p,
                                struct parsed_instruction *out)
{
    struct instruction *instruction = &out->instruction;
    term_maxima maxima = {0};
    stencil = find_half(stencil, FORM_FIRST_HALF);
    if (!stencil)
        return NULL;
    start_stencil(stencil, instruction);
    const struct progress first = put_familiar_operands(vocabulary, stencil, p, &maxima, out);
    if (!first.p || load16(p = skip_blanks(first.p)) != load16("::"))
        return NULL;
    p = skip_blanks(p + 2);
    size_t size;
    stencil = find_half(find_stencil(vocabulary, p, &size), FORM_SECOND_HALF);
    if (!stencil || !are_partners(instruction->form, stencil->form))
        return NULL;
    instruction->second = stencil->form;
    instruction->words[0] |= stencil->form->opcode;
    // The low bit of this half's destination is not encoded: it is the opposite of the other's.
    struct stencil adapted = *stencil;
    const unsigned parity = layout_slot(form_layout(stencil->form), 0)->parity;
    adapted.steps[0].base += parity != NO_BIT && !get_bit(instruction, parity);
    const struct progress second = put_familiar_operands(vocabulary, &adapted, p + size, &maxima, out);
    note_maxima(maxima, out);
    return second.p && at_statement_end(p = skip_blanks(second.p)) &&
                   passes_rules(vocabulary->target, instruction, first.scalar_reads + second.scalar_reads)
               ? p
               : NULL;
}
