#include "syntax/notations.h"

static enum field names_of(enum field field)
{
    FOR_ROWS (same_names, row)
        if (row->field == field)
            return row->as;
    return field;
}

static const struct named_value_row *find_named_value(enum field field, int64_t value)
{
    field = names_of(field);
    FOR_ROWS (named_value, row)
        if (row->field == field && row->value == value)
            return row;
    return NULL;
}

// named = NAME | expression
static bool parse_named(struct parser *parser, const struct slot *slot, int64_t *value)
{
    const struct slice name = scan_name(parser->p);
    const enum field field = names_of(slot->field);
    const struct named_value_row *first = find_named_value(field, 0);
    size_t count = 0;
    for (; first + count < named_value_table + NAMED_VALUE_ROWS && first[count].field == field; count++) {
        if (NAMES_ROW(name, &first[count])) {
            advance(parser, name.size);
            *value = first[count].value;
            return true;
        }
    }
    if (name.size || slot->notation == NOTATION_PARAMETER)
        return unknown_name(parser, name, field_names[slot->field], first->name, count, sizeof *first);
    return parse_bounded(parser, field_names[slot->field], 0, (int64_t)count - 1, value);
}

static char *print_named(const struct slot *slot, int64_t value, char *out)
{
    const struct named_value_row *row = find_named_value(slot->field, value);
    if (row)
        return PUT_NAME(out, row->name);
    return put_signed(slot->notation == NOTATION_PARAMETER ? put_text(out, "invalid_param_") : out, value);
}

// branch = SYMBOL | expression. A number counts words from the next instruction.
static bool parse_branch(struct parser *parser, struct expression_value *out)
{
    const char *where = parser->p;
    if (!parse_expression(parser, EXPRESSION_WHOLE, out))
        return false;
    return !out->deferred || parser->host->lenient || *where == '"' || skip_blanks(skip_name(where)) >= parser->p ||
           where + strcspn(where, "+-*|&^<>~\n;") >= parser->p ||
           parse_error(parser, where,
                       "LLVM takes a label or a number here, but no arithmetic on a label; `wavesmith as` does");
}

bool parse_own_syntax(struct parser *parser, const struct slot *slot, struct expression_value *out)
{
    out->deferred = NULL;
    switch (slot->notation) {
    case NOTATION_WAITCNT:
        return parse_waitcnt(parser, &out->number);
    case NOTATION_DEPCTR:
        return parse_depctr(parser, &out->number);
    case NOTATION_DELAY:
        return parse_delay(parser, &out->number);
    case NOTATION_HWREG:
        return parse_hwreg(parser, &out->number);
    case NOTATION_SENDMSG:
        return parse_sendmsg(parser, &out->number);
    case NOTATION_GPR_INDEX:
        return parse_gpr_index(parser, &out->number);
    case NOTATION_VERSION:
        return parse_version(parser, &out->number);
    case NOTATION_EVENT:
        return parse_event(parser, &out->number);
    case NOTATION_EXPORT_TARGET:
        return parse_export_target(parser, &out->number);
    case NOTATION_ATTRIBUTE:
        return parse_attribute(parser, &out->number);
    case NOTATION_PARAMETER:
        return parse_named(parser, slot, &out->number);
    default:
        return parse_branch(parser, out);
    }
}

static char *print_bits(const struct slot *slot, uint64_t value, char *out)
{
    for (unsigned i = 0; i < slot->count; i++) {
        *out++ = i ? ',' : '[';
        *out++ = (char)('0' + (value >> i & 1));
    }
    return put_text(out, "]");
}

static char *print_symbolic(const struct printer *printer, const struct slot *slot, unsigned value, char *out)
{
    const struct target *target = printer->target;
    switch (slot->notation) {
    case NOTATION_WAITCNT:
        return print_waitcnt(target, value, out);
    case NOTATION_DEPCTR:
        return print_depctr(target, value, out);
    case NOTATION_DELAY:
        return print_delay(value, out);
    case NOTATION_HWREG:
        return print_hwreg(target, value, out);
    case NOTATION_SENDMSG:
        return print_sendmsg(target, value, out);
    case NOTATION_GPR_INDEX:
        return print_gpr_index(value, out);
    case NOTATION_VERSION:
        return print_version(value, out);
    case NOTATION_SWIZZLE:
        return print_swizzle(target, value, out);
    default:
        return print_format(target, value, out);
    }
}

char *print_value(const struct printer *printer, const struct slot *slot, int64_t value, char *out)
{
    switch (slot->notation) {
    case NOTATION_BRANCH:
        return printer->symbol.size ? put_slice(out, printer->symbol) : put_signed(out, value);
    case NOTATION_UNSIGNED:
    case NOTATION_SIGNED:
    case NOTATION_BOUND_CTRL:
        return put_signed(out, value);
    case NOTATION_EVENT:
    case NOTATION_HEX:
    case NOTATION_SIGNED_HEX:
        return value < 0 ? put_hex(put_text(out, "-"), (uint64_t)-value)
               : printer->is_explicit && slot_width(slot) == 32
                   ? put_text(put_hex(put_text(out, "lit("), (uint64_t)value), ")")
                   : put_hex(out, (uint64_t)value);
    case NOTATION_SMALL:
        return value <= (slot->field == FIELD_BITOP3 ? 10 : LARGEST_INLINE) ? put_signed(out, value)
                                                                            : put_hex(out, (uint64_t)value);
    case NOTATION_WORD:
        return print_word(printer, (uint32_t)value, out);
    case NOTATION_BITS:
        return print_bits(slot, (uint64_t)value, out);
    case NOTATION_NAMED:
    case NOTATION_PARAMETER:
        return print_named(slot, value, out);
    case NOTATION_EXPORT_TARGET:
        return print_export_target(printer->target, (unsigned)value, out);
    case NOTATION_ATTRIBUTE:
        return print_attribute((unsigned)value, out);
    case NOTATION_DPP8:
        return print_dpp8((unsigned)value, out);
    case NOTATION_HINT:
        return print_hint(printer, (unsigned)value, out);
    case NOTATION_DIM:
        return print_dim((unsigned)value, out);
    default:
        return printer->is_explicit ? put_hex(out, (uint64_t)value)
                                    : print_symbolic(printer, slot, (unsigned)value, out);
    }
}

char *print_modifier(const struct printer *printer, const struct slot *slot, int64_t value, char *out)
{
    static const char omods[][8] = {"", " mul:2", " mul:4", " div:2"};
    if (slot->notation == NOTATION_HIDDEN)
        return out;
    if (slot->notation == NOTATION_OMOD)
        return PUT_NAME(out, omods[value]);
    *out++ = ' ';
    if (slot->notation == NOTATION_DPP_CONTROL)
        return print_dpp_control(printer->target, (unsigned)value, out);
    out = PUT_NAME(out, field_names[slot->field]);
    if (slot->notation == NOTATION_FLAG)
        return out;
    *out++ = ':';
    return print_value(printer, slot, value, out);
}

// bits = '[' BIT (',' BIT)* ']'
static bool parse_bits(struct parser *parser, struct modifier_text *modifier)
{
    if (!expect_char(parser, '['))
        return false;
    modifier->value = 0;
    do {
        int64_t bit;
        if (modifier->element_count == MAX_PIECES)
            return parse_error(parser, parser->p, "%.*s has at most %d elements", SLICE_ARGS(modifier->name),
                               MAX_PIECES);
        if (!parse_bounded(parser, "an element", 0, 1, &bit))
            return false;
        modifier->value |= bit << modifier->element_count++;
    } while (accept_char(parser, ','));
    return expect_char(parser, ']');
}

// omod = 'mul:' (1 | 2 | 4) | 'div:' (1 | 2)
static bool parse_omod(struct parser *parser, struct modifier_text *modifier)
{
    const bool divides = slice_is(modifier->name, "div");
    int64_t factor;
    if (!parse_integer(parser, "the factor", &factor))
        return false;
    if (slice_is(modifier->name, "omod") || (factor != 1 && factor != 2 && (factor != 4 || divides)))
        return parse_error(parser, modifier->name.data, "a result can be scaled by mul:2, mul:4 or div:2");
    modifier->value = divides && factor == 2 ? 3 : factor / 2;
    return true;
}

bool parse_modifier_value(struct parser *parser, struct modifier_text *modifier)
{
    const struct slot *slot = modifier->slot;
    int64_t *value = &modifier->value;
    if (slot->notation == NOTATION_FLAG) {
        *value = !modifier->word->negated;
        return *parser->p != ':' || parser->p[1] == ':' ||
               parse_error(parser, parser->p, "%.*s takes no value", SLICE_ARGS(modifier->name));
    }
    if (!modifier->word->is_flag && !expect_char(parser, ':'))
        return false;
    switch (slot->notation) {
    case NOTATION_BITS:
        return parse_bits(parser, modifier);
    case NOTATION_NAMED:
        return parse_named(parser, slot, value);
    case NOTATION_OMOD:
        return parse_omod(parser, modifier);
    case NOTATION_DPP_CONTROL:
        return parse_dpp_control(parser, modifier->name, value);
    case NOTATION_DPP8:
        return parse_dpp8(parser, value);
    case NOTATION_BOUND_CTRL:
        if (!parse_bounded(parser, "bound_ctrl", 0, 1, value))
            return false;
        *value |= !target_has(parser->target, FEATURE_PLAIN_BOUND_CTRL);
        return true;
    case NOTATION_SWIZZLE:
        return parse_swizzle(parser, value);
    case NOTATION_FORMAT:
        return slice_is(modifier->name, "format")
                   ? parse_format(parser, modifier->name, value)
                   : parse_error(parser, modifier->name.data, "dfmt and nfmt go before the soffset operand");
    case NOTATION_HINT:
        return parse_hint(parser, modifier);
    case NOTATION_DIM:
        return parse_dim(parser, value);
    default:
        return parse_integer(parser, field_names[slot->field], value);
    }
}
