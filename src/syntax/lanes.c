// The modifiers that move data between lanes: DPP controls and ds_swizzle patterns.
#include "syntax/notations.h"

enum { QUAD = 4, QUAD_BITS = 2, OCTET = 8, OCTET_BITS = 3 };

// The pattern of ds_swizzle_b32. In the bit mask mode a lane reads lane ((own & and) | or) ^ xor of its 32.
enum {
    LANE_BITS = 5,
    LANE_MASK = 31,
    OR_LOW = 5,
    XOR_LOW = 10,
    QUAD_MODE = 0x8000,
    ROTATE_MODE = 0xc000,
    ROTATE_COUNT_LOW = 5,
    ROTATE_DIRECTION_LOW = 10,
    FFT_MODE = 0xe000,
};

// lanes = LANE (',' LANE)*, `count` of them
static bool parse_lanes(struct parser *parser, unsigned count, unsigned bits, int64_t *value)
{
    *value = 0;
    for (unsigned i = 0; i < count; i++) {
        int64_t lane;
        if ((i && !expect_char(parser, ',')) || !parse_bounded(parser, "a lane", 0, count - 1, &lane))
            return false;
        *value |= lane << (i * bits);
    }
    return true;
}

static char *print_lanes(unsigned value, unsigned count, unsigned bits, char *out)
{
    for (unsigned i = 0; i < count; i++) {
        *out++ = (char)('0' + (value >> (i * bits)) % count);
        *out++ = ',';
    }
    return out - 1;
}

bool parse_dpp8(struct parser *parser, int64_t *value)
{
    return expect_char(parser, '[') && parse_lanes(parser, OCTET, OCTET_BITS, value) && expect_char(parser, ']');
}

char *print_dpp8(unsigned value, char *out)
{
    return put_text(print_lanes(value, OCTET, OCTET_BITS, put_text(out, "[")), "]");
}

// control = 'quad_perm:[' lanes ']' | NAME [':' expression]. The cursor is past the colon.
bool parse_dpp_control(struct parser *parser, struct slice name, int64_t *value)
{
    if (slice_is(name, "quad_perm"))
        return expect_char(parser, '[') && parse_lanes(parser, QUAD, QUAD_BITS, value) && expect_char(parser, ']');
    const char *where = parser->p;
    const struct dpp_control_row *first = NULL;
    const struct dpp_control_row *last = NULL;
    int64_t argument = -1;
    FOR_ROWS (dpp_control, row) {
        if (!target_meets(parser->target, row->when) || !NAMES_ROW(name, row))
            continue;
        if (!first && row->least >= 0 && !parse_integer(parser, row->name, &argument))
            return false;
        first = first ? first : row;
        last = row;
        *value = row->code + argument;
        if (argument >= row->least && argument <= row->most)
            return true;
    }
    if (!first)
        return not_on_processor(parser, name);
    if (first->least == last->most)
        return parse_error(parser, where, "%s must be %d", first->name, first->least);
    return parse_error(parser, where, "%s must be %d %s %d", first->name, first->least, first == last ? "to" : "or",
                       last->most);
}

char *print_dpp_control(const struct target *target, unsigned value, char *out)
{
    if (value < 1U << (QUAD * QUAD_BITS))
        return put_text(print_lanes(value, QUAD, QUAD_BITS, put_text(out, "quad_perm:[")), "]");
    FOR_ROWS (dpp_control, row) {
        const int argument = (int)value - row->code;
        if (argument >= row->least && argument <= row->most && target_meets(target, row->when)) {
            out = PUT_NAME(out, row->name);
            return argument < 0 ? out : put_signed(put_text(out, ":"), argument);
        }
    }
    return put_text(out, "/* Invalid dpp_ctrl value */");
}

static bool is_power_of_two(uint64_t value)
{
    return __builtin_popcountll(value) == 1;
}

static bool parse_group_size(struct parser *parser, int64_t least, int64_t most, int64_t *size)
{
    const char *where = parser->p;
    return parse_bounded(parser, "the group size", least, most, size) &&
           (is_power_of_two((uint64_t)*size) || parse_error(parser, where, "the group size must be a power of two"));
}

// mask = '"' five of 0, 1, p (preserve) and i (invert), from the top bit of the lane number '"'
static bool parse_lane_mask(struct parser *parser, int64_t *value)
{
    const char *p = parser->p;
    if (*p != '"' || strspn(p + 1, "01pi") != LANE_BITS || p[LANE_BITS + 1] != '"')
        return parse_error(parser, p, "expected five of 0, 1, p and i in quotes, such as \"01pip\"");
    *value = 0;
    for (unsigned i = 0; i < LANE_BITS; i++) {
        const char c = p[LANE_BITS - i];
        *value |= ((c == 'p' || c == 'i') | (c == '1') << OR_LOW | (c == 'i') << XOR_LOW) << i;
    }
    advance(parser, LANE_BITS + 2);
    return true;
}

static bool parse_swizzle_mode(struct parser *parser, struct slice mode, int64_t *value)
{
    static const struct {
        char name[16];
    } modes[] = {{"QUAD_PERM"}, {"BITMASK_PERM"}, {"BROADCAST"}, {"SWAP"}, {"REVERSE"}, {"FFT"}, {"ROTATE"}};
    int64_t first = 0;
    int64_t second = 0;
    bool is_good;
    if ((slice_is(mode, "FFT") || slice_is(mode, "ROTATE")) && !target_has(parser->target, FEATURE_SWIZZLE_ROTATE))
        return not_on_processor(parser, mode);
    if (slice_is(mode, "QUAD_PERM")) {
        is_good = parse_lanes(parser, QUAD, QUAD_BITS, &first);
        *value = QUAD_MODE | first;
    } else if (slice_is(mode, "BITMASK_PERM")) {
        is_good = parse_lane_mask(parser, value);
    } else if (slice_is(mode, "BROADCAST")) {
        is_good = parse_group_size(parser, 2, LANE_MASK + 1, &first) && expect_char(parser, ',') &&
                  parse_bounded(parser, "the lane", 0, first - 1, &second);
        *value = is_good ? (LANE_MASK + 1 - first) | second << OR_LOW : 0;
    } else if (slice_is(mode, "SWAP")) {
        is_good = parse_group_size(parser, 1, (LANE_MASK + 1) / 2, &first);
        *value = is_good ? LANE_MASK | first << XOR_LOW : 0;
    } else if (slice_is(mode, "REVERSE")) {
        is_good = parse_group_size(parser, 2, LANE_MASK + 1, &first);
        *value = is_good ? LANE_MASK | (first - 1) << XOR_LOW : 0;
    } else if (slice_is(mode, "FFT")) {
        is_good = parse_bounded(parser, "the mask", 0, LANE_MASK, &first);
        *value = FFT_MODE | first;
    } else if (slice_is(mode, "ROTATE")) {
        is_good = parse_bounded(parser, "the direction", 0, 1, &first) && expect_char(parser, ',') &&
                  parse_bounded(parser, "the lane count", 0, LANE_MASK, &second);
        *value = is_good ? ROTATE_MODE | first << ROTATE_DIRECTION_LOW | second << ROTATE_COUNT_LOW : 0;
    } else {
        return UNKNOWN_ROW(parser, mode, "swizzle mode", modes);
    }
    return is_good;
}

// swizzle = 'swizzle(' MODE ',' arguments ')' | expression
bool parse_swizzle(struct parser *parser, int64_t *value)
{
    if (!accept_call(parser, "swizzle", '('))
        return parse_integer(parser, "the pattern", value);
    const struct slice mode = take_name(parser);
    return expect_char(parser, ',') && parse_swizzle_mode(parser, mode, value) && expect_char(parser, ')');
}

static char *print_bit_mask_mode(unsigned value, char *out)
{
    const unsigned kept = value & LANE_MASK;
    const unsigned set = value >> OR_LOW & LANE_MASK;
    const unsigned flipped = value >> XOR_LOW & LANE_MASK;
    const unsigned group = LANE_MASK + 1 - kept;
    if (kept == LANE_MASK && !set && is_power_of_two(flipped))
        return put_unsigned(put_text(out, "SWAP,"), flipped);
    if (kept == LANE_MASK && !set && flipped && is_power_of_two(flipped + 1))
        return put_unsigned(put_text(out, "REVERSE,"), flipped + 1);
    if (group > 1 && is_power_of_two(group) && set < group && !flipped)
        return put_unsigned(put_text(put_unsigned(put_text(out, "BROADCAST,"), group), ","), set);
    out = put_text(out, "BITMASK_PERM,\"");
    for (unsigned i = LANE_BITS; i-- > 0;)
        *out++ = "0ip1"[((set ^ flipped) >> i & 1) | (((kept | set) ^ flipped) >> i & 1) << 1];
    return put_text(out, "\"");
}

char *print_swizzle(const struct target *target, unsigned value, char *out)
{
    const bool is_rotation = value >= ROTATE_MODE && target_has(target, FEATURE_SWIZZLE_ROTATE);
    if (!is_rotation && value > (QUAD_MODE | UINT8_MAX))
        return put_unsigned(out, value);
    out = put_text(out, "swizzle(");
    if (value >= FFT_MODE) {
        out = put_unsigned(put_text(out, "FFT,"), value & LANE_MASK);
    } else if (is_rotation) {
        out = put_unsigned(put_text(out, "ROTATE,"), value >> ROTATE_DIRECTION_LOW & 1);
        out = put_unsigned(put_text(out, ","), value >> ROTATE_COUNT_LOW & LANE_MASK);
    } else if (value & QUAD_MODE) {
        out = print_lanes(value, QUAD, QUAD_BITS, put_text(out, "QUAD_PERM,"));
    } else {
        out = print_bit_mask_mode(value, out);
    }
    return put_text(out, ")");
}
