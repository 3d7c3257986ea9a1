// Instructions that can be encoded, but do not do what they say.
#include "codec/refusal.h"
#include "syntax/statement.h"

enum gravity {
    UNHEEDED, // The bytes hold what the text says, and the hardware does not look at all of it.
    MISREAD,  // The instruction does something else. `as` only warns, since disassembly can have this.
    LOST,     // The bytes hold another number than the text.
};

// `mc` and `cc` print no warnings, so there a misread instruction is an error too.
static bool report(const struct statement *statement, enum gravity gravity, const char *name, const char *where,
                   const char *message)
{
    const struct parse_host *host = statement->parser.host;
    if (!host->allow_truncation && (gravity == LOST || (gravity == MISREAD && !host->lenient && host->report)))
        return parse_error(&statement->parser, where, "%s; --allow-truncation gives LLVM's bytes", message);
    parse_report(&statement->parser, SEVERITY_WARNING, name, where, "%s", message);
    return true;
}

static bool report_unheeded_bits(const struct statement *statement)
{
    const struct encoder *encoder = &statement->encoder;
    const unsigned bits =
        layout_slot(form_layout(encoder->form), (size_t)(encoder->doubted - statement->halves[0].arguments))->heeded;
    struct message message = {0};
    message_add(&message, "%s looks only at the low %u bits of this number, so it acts as %u",
                statement->parser.target->processor->name, bits,
                (unsigned)((uint64_t)encoder->doubted->number.bits & low_mask(bits)));
    return report(statement, UNHEEDED, "ignored-bits", argument_place(statement, encoder->doubted), message.text);
}

static bool report_operand(const struct statement *statement)
{
    static const struct {
        char name[24], message[176];
    } doubts[] = {
        [DOUBT_BF16_HALF] = {"bf16-constant", "this inline constant is in the high half, and without op_sel the "
                                              "source reads the low one; write lit() around the number"},
        [DOUBT_SCALAR_HALF] = {"scalar-half", "a scalar source gives only its low 32 bits here, but op_sel or "
                                              "op_sel_hi (1 unless given) selects the high ones; set both to 0 for it"},
        [DOUBT_LOST_SIGN] = {"literal-sign", "a literal has 32 bits, and this operand extends it with zeros, so the "
                                             "sign is lost; move the value into registers"},
        [DOUBT_INEXACT_DOUBLE] = {"inexact-double", "a literal holds only the high 32 bits of a double, and this one "
                                                    "has more; move the value into registers"},
        [DOUBT_FLOAT_AS_INTEGER] = {"float-for-integer", "this operand has 16 bits, and gets the low half of the "
                                                         "number's 32-bit float; give the bits in hexadecimal"},
        [DOUBT_COMPUTED_FLOAT] = {"float-arithmetic", "an expression computes with a float's bits as an integer, so "
                                                      "-(1.0) is -4.0; write the value as one number"},
        [DOUBT_MIXED_LITERAL] = {"mixed-literal", "the literal is made as a 16-bit float, but this source is read as "
                                                  "32 bits; move the value into a register, or set its op_sel_hi"},
    };
    const struct encoder *encoder = &statement->encoder;
    if (encoder->doubt == DOUBT_UNHEEDED_BITS)
        return report_unheeded_bits(statement);
    return report(statement, encoder->doubt >= FIRST_LOSS ? LOST : MISREAD, doubts[encoder->doubt].name,
                  argument_place(statement, encoder->doubted), doubts[encoder->doubt].message);
}

// The assembler makes the literal of a mixed-precision source as 16 bits, but op_sel_hi says how it is read.
static void doubt_mixed_literals(struct statement *statement)
{
    struct encoder *encoder = &statement->encoder;
    const struct layout *layout = form_layout(encoder->form);
    for (size_t i = 1; i < layout->operand_count; i++)
        if (encoder->arguments[0][i]->number.is_float && is_mixed_as_32_bits(encoder->instruction, i) &&
            get_code(encoder->instruction, layout_slot(layout, i)) == LITERAL_CODE)
            doubt(encoder, DOUBT_MIXED_LITERAL, encoder->arguments[0][i]);
}

bool report_doubts(struct statement *statement)
{
    if (form_has_trait(statement->encoder.form, TRAIT_MIXES))
        doubt_mixed_literals(statement);
    return (!statement->encoder.doubt || report_operand(statement)) &&
           (!statement->ignored_element || report(statement, MISREAD, "ignored-element", statement->ignored_element,
                                                  "the list sets an element that has no bit in this instruction")) &&
           (!statement->ignored_modifier || report(statement, UNHEEDED, "ignored-modifier", statement->ignored_modifier,
                                                   "the hardware ignores this modifier in this instruction"));
}
