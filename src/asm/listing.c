#include "asm/listing.h"

#include "asm/assembler.h"
#include "asm/encoding_comment.h"
#include "asm/expr/functions.h"
#include "base/escape.h"
#include "base/scan.h"

#include <inttypes.h>

void asm_list(struct assembler *as, const char *format, ...)
{
    if (!as->listing)
        return;
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(as->listing, format, arguments);
    va_end(arguments);
}

void asm_list_string(struct assembler *as, struct slice text)
{
    static const char special[] = "\b\f\n\r\t\"\\";
    static const char letters[] = "bfnrt\"\\";
    if (!as->listing)
        return;
    buffer_append_char(as->listing, '"');
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char c = (unsigned char)text.data[i];
        const char *found = c ? strchr(special, c) : NULL;
        if (found)
            buffer_append(as->listing, (const char[]){'\\', letters[found - special]}, 2);
        else if (c < ' ' || c > '~')
            buffer_printf(as->listing, "\\%03o", c);
        else
            buffer_append_char(as->listing, (char)c);
    }
    buffer_append_char(as->listing, '"');
}

static void append_name(struct buffer *out, struct slice name)
{
    bool is_plain = name.size && !char_is(name.data[0], CHAR_DIGIT);
    for (size_t i = 0; i < name.size; i++)
        is_plain &= char_is(name.data[i], CHAR_NAME) && name.data[i] != '?';
    if (is_plain)
        buffer_append_slice(out, name);
    else
        append_quoted(out, name);
}

void asm_list_name(struct assembler *as, struct slice name)
{
    if (as->listing)
        append_name(as->listing, name);
}

void asm_list_symbol(struct assembler *as, const char *before, const struct asm_symbol *symbol, const char *after)
{
    if (!as->listing)
        return;
    buffer_append_text(as->listing, before);
    append_name(as->listing, symbol->name);
    buffer_append_text(as->listing, after);
}

void asm_list_label(struct assembler *as, const struct asm_symbol *symbol)
{
    asm_list_symbol(as, "", symbol, ":\n");
}

void asm_list_comment(struct assembler *as)
{
    if (as->listing)
        start_comment(as->listing);
}

static const char operator_texts[][3] = {
    "",  "||", "&&", "==", "!=", "<", "<=", ">",  ">=", "+", "-", "|",
    "!", "^",  "&",  "*",  "/",  "%", "<<", ">>", "-",  "+", "~", "!",
};

static bool is_sum(const struct expression *expression)
{
    return expression->code == OPERATOR_ADD || expression->code == OPERATOR_SUBTRACT;
}

static void append_operand(struct buffer *out, const struct expression *operand, bool may_stand_bare)
{
    const bool in_parentheses = operand->kind == EXPRESSION_BINARY && !may_stand_bare;
    if (in_parentheses)
        buffer_append_char(out, '(');
    append_expression(out, operand);
    if (in_parentheses)
        buffer_append_char(out, ')');
}

static void append_binary(struct buffer *out, const struct expression *expression)
{
    const struct expression *left = expression->operands[0];
    const struct expression *right = expression->operands[1];
    append_operand(out, left, is_sum(expression) && is_sum(left));
    if (expression->code != OPERATOR_ADD || right->kind != EXPRESSION_NUMBER || right->number >= 0)
        buffer_append_text(out, operator_texts[expression->code]);
    append_operand(out, right, false);
}

void append_expression(struct buffer *out, const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        buffer_printf(out, "%" PRId64, expression->number);
        break;
    case EXPRESSION_SYMBOL:
        append_name(out, expression->symbol->name);
        if (expression->code)
            buffer_printf(out, "@%s", specifier_name(expression->code));
        break;
    case EXPRESSION_UNARY:
        buffer_append_text(out, operator_texts[expression->code]);
        append_operand(out, expression->operands[0], false);
        break;
    case EXPRESSION_BINARY:
        append_binary(out, expression);
        break;
    default:
        buffer_append_text(out, function_signatures[expression->code].name);
        for (size_t i = 0; i < expression->count; i++) {
            buffer_append_text(out, i ? ", " : "(");
            append_expression(out, expression->arguments[i]);
        }
        buffer_append_char(out, ')');
    }
}

void asm_list_expression(struct assembler *as, const struct expression *expression)
{
    if (as->listing)
        append_expression(as->listing, expression);
}
