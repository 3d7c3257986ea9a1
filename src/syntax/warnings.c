// Instructions that can be encoded, but probably do not mean what they say.
#include "syntax/statement.h"

static void warn_of_operand(const struct statement *statement)
{
    static const struct {
        char name[24], message[176];
    } warnings[] = {
        [DOUBT_LOST_SIGN] = {"literal-sign", "a literal has 32 bits, and an operand that is not signed extends it with "
                                             "zeros, so the sign is lost"},
        [DOUBT_INEXACT_DOUBLE] = {"inexact-double",
                                  "a literal holds only the high 32 bits of a double; the low ones will be 0"},
        [DOUBT_FLOAT_AS_INTEGER] = {"float-for-integer", "this operand has 16 bits, and gets the low half of the "
                                                         "number's 32-bit float; give the bits in hexadecimal"},
        [DOUBT_COMPUTED_FLOAT] = {"float-arithmetic", "an expression computes with a float's bits as an integer, so "
                                                      "-(1.0) is -4.0; write the value as one number"},
        [DOUBT_SCALAR_HALF] = {"scalar-half", "a scalar source gives only its low 32 bits here, but op_sel or "
                                              "op_sel_hi (1 unless given) selects the high ones; set both to 0 for it"},
    };
    const struct encoder *encoder = &statement->encoder;
    parse_report(&statement->parser, SEVERITY_WARNING, warnings[encoder->doubt].name,
                 argument_place(statement, encoder->doubted), "%s", warnings[encoder->doubt].message);
}

static void warn_of_unheeded_bits(const struct statement *statement)
{
    const struct encoder *encoder = &statement->encoder;
    const unsigned bits =
        layout_slot(form_layout(encoder->form), (size_t)(encoder->doubted - statement->halves[0].arguments))->heeded;
    parse_report(&statement->parser, SEVERITY_WARNING, "ignored-bits", argument_place(statement, encoder->doubted),
                 "%s looks only at the low %u bits of this number, so it acts as %u",
                 statement->parser.target->processor->name, bits,
                 (unsigned)((uint64_t)encoder->doubted->number.bits & low_mask(bits)));
}

// The assembler makes the literal of a mixed-precision source as 16 bits, but op_sel_hi says how it is read.
static void warn_of_mixed_literal(const struct statement *statement)
{
    const struct argument *literal = statement->encoder.literal_argument;
    const ptrdiff_t source = literal - statement->halves[0].arguments - 1;
    if (literal->number.is_float && !(get_field(statement->encoder.instruction, FIELD_OP_SEL_HI) >> source & 1))
        parse_report(&statement->parser, SEVERITY_WARNING, "mixed-literal", argument_place(statement, literal),
                     "the literal is made as a 16-bit float, but this source is read as 32 bits; move the value into a "
                     "register, or set its op_sel_hi");
}

static void warn_of_alias(const struct statement *statement)
{
    const struct half *half = statement->halves;
    const struct instruction *instruction = statement->encoder.instruction;
    FOR_ROWS (unsigned_alias, row)
        if (slice_is(mnemonic_name((size_t)half->mnemonic), row->name) && !get_field(instruction, FIELD_NEG_LO))
            parse_report(&statement->parser, SEVERITY_WARNING, "unsigned-alias", half->name.data,
                         "on %s this is %s, whose sources are unsigned unless neg_lo:[1,1,0] is given",
                         statement->parser.target->processor->name, instruction_mnemonic(instruction));
}

void warn_of_doubts(const struct statement *statement)
{
    const struct encoder *encoder = &statement->encoder;
    if (encoder->doubt == DOUBT_UNHEEDED_BITS)
        warn_of_unheeded_bits(statement);
    else if (encoder->doubt)
        warn_of_operand(statement);
    if (encoder->literal_argument && form_has_trait(encoder->form, TRAIT_MIXES))
        warn_of_mixed_literal(statement);
    if (statement->ignored_element)
        parse_report(&statement->parser, SEVERITY_WARNING, "ignored-element", statement->ignored_element,
                     "the list sets an element that has no bit in this instruction");
    if (statement->halves[0].mnemonic != encoder->instruction->form->mnemonic)
        warn_of_alias(statement);
}
