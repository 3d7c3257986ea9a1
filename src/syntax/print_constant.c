// Inline constants and literals as text.
#include "codec/constants.h"
#include "syntax/printer.h"

static char *print_inline(const struct printer *printer, enum constant_kind kind, unsigned code, char *out)
{
    if (code <= LAST_INTEGER_CODE)
        return put_signed(out, inline_value(kind, code));
    const struct inline_float_row *row = &inline_float_table[code - inline_float_table[0].code];
    if (kind == CONSTANT_KIND_INT16 && !printer->is_explicit)
        return put_hex(out, row->f16);
    return is_64bit_kind(kind) ? PUT_NAME(out, row->long_text) : PUT_NAME(out, row->text);
}

char *print_word(const struct printer *printer, uint32_t word, char *out)
{
    const unsigned code = printer->is_explicit ? 0 : inline_code(printer->target, CONSTANT_KIND_INT32, word);
    return code ? print_inline(printer, CONSTANT_KIND_INT32, code, out) : put_hex(out, word);
}

static char *print_forced(const char *function, uint64_t value, char *out)
{
    return put_text(put_hex(put_text(out, function), value), ")");
}

static char *print_literal64(const struct printer *printer, const struct slot *slot, uint64_t value, char *out)
{
    const enum constant_kind kind = slot_constants(slot);
    if (printer->is_explicit || !(value >> 32))
        return print_forced("lit64(", value, out);
    const unsigned code = slot->notation == NOTATION_LITERAL ? 0 : inline_code(printer->target, kind, value);
    if (code)
        return print_inline(printer, kind, code, out);
    return put_hex(out, kind == CONSTANT_KIND_DOUBLE && !(uint32_t)value ? value >> 32 : value);
}

// LLVM leaves the sign's copies in the upper half of some 16-bit literals, and a negative number brings them back.
static char *print_explicit_literal(const struct slot *slot, uint32_t value, char *out)
{
    const enum constant_kind kind = slot_constants(slot);
    const bool keeps_sign = kind == CONSTANT_KIND_INT16 || slot->notation == NOTATION_LITERAL;
    if (is_16bit_kind(kind) && keeps_sign && (int32_t)value < 0 && fits_signed((int32_t)value, 16))
        return put_text(put_signed(put_text(out, "lit("), (int32_t)value), ")");
    return print_forced("lit(", is_16bit_kind(kind) ? (uint16_t)value : value, out);
}

static char *print_literal32(const struct printer *printer, const struct slot *slot, uint32_t value, char *out)
{
    const enum constant_kind kind = slot_constants(slot);
    if (printer->is_explicit)
        return print_explicit_literal(slot, value, out);
    if (slot->notation == NOTATION_LITERAL)
        return put_hex(out, value);
    if (!(slot->accepts & CLASS(INLINE)))
        return is_inline_integer((int32_t)value) ? put_signed(out, (int32_t)value) : put_hex(out, value);
    const uint64_t bits = kind == CONSTANT_KIND_DOUBLE ? (uint64_t)value << 32 : value;
    const bool is_short_float = kind == CONSTANT_KIND_HALF || kind == CONSTANT_KIND_BRAIN;
    const unsigned code = inline_code(printer->target, kind, is_short_float ? (uint16_t)bits : bits);
    if (code && kind == CONSTANT_KIND_DOUBLE)
        return print_inline(printer, kind, code, out);
    return code ? print_forced("lit(", value, out) : put_hex(out, is_16bit_kind(kind) ? (uint16_t)value : value);
}

char *print_constant(const struct printer *printer, const struct slot *slot, unsigned code, char *out)
{
    if (printer->is_explicit && code < LITERAL64_CODE && is_in_high_half(printer->target, slot, code))
        return put_text(print_inline(printer, slot_constants(slot), code, put_text(out, "inline(")), ")");
    if (code < LITERAL64_CODE)
        return print_inline(printer, slot_constants(slot), code, out);
    if (printer->symbol.size)
        return put_slice(out, printer->symbol);
    const uint64_t value = get_literal(printer->instruction);
    if (printer->instruction->literal_size == 8 && (code == LITERAL64_CODE || slot->notation == NOTATION_LITERAL))
        return print_literal64(printer, slot, value, out);
    return print_literal32(printer, slot, (uint32_t)value, out);
}
