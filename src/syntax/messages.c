// The operands that name hardware registers, messages, events, indexing modes and microcode versions.
#include "syntax/notations.h"

enum { HWREG_ID_BITS = 6, HWREG_OFFSET_LOW = 6, HWREG_SIZE_LOW = 11, HWREG_WIDTH = 32 };
enum { MESSAGE_OPERATION_LOW = 4, MESSAGE_OPERATIONS = 8, MESSAGE_STREAM_LOW = 8, MESSAGE_STREAMS = 4 };

// A source may define a symbol for a name that is newer than these tables.
static bool is_known_here(const struct parser *parser)
{
    struct parser ahead = *parser;
    struct expression_value value;
    return parser->host->expression && parse_expression(&ahead, EXPRESSION_PRIMARY, &value) && !value.deferred;
}

static bool parse_register_id(struct parser *parser, int64_t *id)
{
    const struct slice name = scan_name(parser->p);
    bool exists_elsewhere = false;
    FOR_ROWS (hardware_register, row) {
        if (!NAMES_ROW(name, row))
            continue;
        if (target_meets(parser->target, row->when)) {
            advance(parser, name.size);
            *id = row->id;
            return true;
        }
        exists_elsewhere = true;
    }
    if (exists_elsewhere)
        return not_on_processor(parser, name);
    if (slice_starts_with(name, "HW_REG_") && !is_known_here(parser))
        return UNKNOWN_ROW(parser, name, "hardware register", hardware_register_table);
    return parse_bounded(parser, "the register id", 0, (int64_t)low_mask(HWREG_ID_BITS), id);
}

// fields = '{' [NAME ':' expression (',' NAME ':' expression)*] '}', of id, offset and size
static bool parse_hwreg_fields(struct parser *parser, int64_t fields[3])
{
    static const struct {
        char name[8];
        int64_t least, most;
    } known[] = {{"id", 0, (1 << HWREG_ID_BITS) - 1}, {"offset", 0, HWREG_WIDTH - 1}, {"size", 1, HWREG_WIDTH}};
    if (accept_char(parser, '}'))
        return true;
    unsigned seen = 0;
    do {
        const struct slice name = take_name(parser);
        size_t i = 0;
        while (i < COUNT_OF(known) && !slice_is(name, known[i].name))
            i++;
        if (i == COUNT_OF(known))
            return UNKNOWN_ROW(parser, name, "field", known);
        if (seen >> i & 1)
            return parse_error(parser, name.data, "%s is given twice", known[i].name);
        seen |= 1U << i;
        if (!expect_char(parser, ':') ||
            !parse_bounded(parser, known[i].name, known[i].least, known[i].most, &fields[i]))
            return false;
    } while (accept_char(parser, ','));
    return expect_char(parser, '}');
}

// hwreg = 'hwreg(' (NAME | expression) [',' OFFSET ',' SIZE] ')' | fields | expression
bool parse_hwreg(struct parser *parser, int64_t *value)
{
    int64_t fields[3] = {0, 0, HWREG_WIDTH};
    if (accept_char(parser, '{')) {
        if (!parse_hwreg_fields(parser, fields))
            return false;
    } else if (accept_call(parser, "hwreg", '(')) {
        if (!parse_register_id(parser, &fields[0]))
            return false;
        if (accept_char(parser, ',') &&
            !(parse_bounded(parser, "the bit offset", 0, HWREG_WIDTH - 1, &fields[1]) && expect_char(parser, ',') &&
              parse_bounded(parser, "the bit count", 1, HWREG_WIDTH, &fields[2])))
            return false;
        if (!expect_char(parser, ')'))
            return false;
    } else {
        return parse_integer(parser, "the register", value);
    }
    *value = fields[0] | fields[1] << HWREG_OFFSET_LOW | (fields[2] - 1) << HWREG_SIZE_LOW;
    return true;
}

static char *put_argument(char *out, unsigned value)
{
    return put_unsigned(put_text(out, ", "), value);
}

static char *print_register_id(const struct target *target, unsigned id, char *out)
{
    FOR_ROWS (hardware_register, row)
        if (row->id == id && target_meets(target, row->when))
            return PUT_NAME(out, row->name);
    return put_unsigned(out, id);
}

char *print_hwreg(const struct target *target, unsigned value, char *out)
{
    const unsigned offset = (value >> HWREG_OFFSET_LOW) % HWREG_WIDTH;
    const unsigned size = (value >> HWREG_SIZE_LOW) + 1;
    out = print_register_id(target, value & (unsigned)low_mask(HWREG_ID_BITS), put_text(out, "hwreg("));
    return put_text(offset || size != HWREG_WIDTH ? put_argument(put_argument(out, offset), size) : out, ")");
}

static unsigned message_ids(const struct target *target)
{
    return target_has(target, FEATURE_WIDE_MESSAGE_IDS) ? 256 : 16;
}

static const struct message_row *find_message(const struct target *target, int64_t id)
{
    FOR_ROWS (message, row)
        if (row->id == id && target_meets(target, row->when))
            return row;
    return NULL;
}

static const struct message_operation_row *find_operation(const struct target *target, enum message_kind kind,
                                                          int64_t id)
{
    FOR_ROWS (message_operation, row)
        if (row->id == id && row->kinds >> kind & 1 && target_meets(target, row->when))
            return row;
    return NULL;
}

// Sets `named` if the message is given by name. Its operation and stream must then make sense for it.
static bool parse_message_id(struct parser *parser, const struct message_row **named, int64_t *id)
{
    const struct slice name = scan_name(parser->p);
    FOR_ROWS (message, row) {
        if (NAMES_ROW(name, row)) {
            advance(parser, name.size);
            *named = row;
            *id = row->id;
            return target_meets(parser->target, row->when) || not_on_processor(parser, name);
        }
    }
    if (slice_starts_with(name, "MSG_") && !is_known_here(parser))
        return UNKNOWN_ROW(parser, name, "message", message_table);
    return parse_bounded(parser, "the message id", 0, message_ids(parser->target) - 1, id);
}

static bool parse_operation(struct parser *parser, int64_t message, int64_t *id)
{
    const struct slice name = scan_name(parser->p);
    const struct message_row *known = find_message(parser->target, message);
    const bool is_system = known && known->kind == MESSAGE_KIND_SYSTEM;
    FOR_ROWS (message_operation, row) {
        if (NAMES_ROW(name, row) && is_system == (row->kinds >> MESSAGE_KIND_SYSTEM & 1)) {
            advance(parser, name.size);
            *id = row->id;
            return target_meets(parser->target, row->when) || not_on_processor(parser, name);
        }
    }
    return parse_bounded(parser, "the operation", 0, MESSAGE_OPERATIONS - 1, id);
}

// sendmsg = 'sendmsg(' (NAME | expression) [',' (NAME | expression) [',' STREAM]] ')' | expression
bool parse_sendmsg(struct parser *parser, int64_t *value)
{
    if (!accept_call(parser, "sendmsg", '('))
        return parse_integer(parser, "the message", value);
    const struct message_row *named = NULL;
    int64_t operation = 0;
    int64_t stream = 0;
    if (!parse_message_id(parser, &named, value))
        return false;
    const bool has_operation = accept_char(parser, ',');
    const char *operation_place = parser->p;
    if (has_operation && !parse_operation(parser, *value, &operation))
        return false;
    const bool has_stream = has_operation && accept_char(parser, ',');
    const char *stream_place = parser->p;
    if (has_stream && !parse_bounded(parser, "the stream", 0, MESSAGE_STREAMS - 1, &stream))
        return false;
    if (named) {
        const struct message_operation_row *known = find_operation(parser->target, named->kind, operation);
        const struct message_operation_row *example = find_operation(parser->target, named->kind, 1);
        if (has_operation != (example != NULL))
            return parse_error(parser, operation_place, "%s %s%s", named->name,
                               has_operation ? "takes no operation" : "needs an operation, such as ",
                               example ? example->name : "");
        if (has_operation && !known)
            return parse_error(parser, operation_place, "%s has no such operation; one is %s", named->name,
                               example->name);
        if (has_stream && !known->streams)
            return parse_error(parser, stream_place, "%s takes no stream", known->name);
    }
    if (*value & operation << MESSAGE_OPERATION_LOW && !parser->host->allow_truncation)
        return parse_error(parser, operation_place,
                           "on %s the message id has 8 bits, and this operation would be lost in them",
                           parser->target->processor->name);
    *value |= operation << MESSAGE_OPERATION_LOW | stream << MESSAGE_STREAM_LOW;
    return expect_char(parser, ')');
}

char *print_sendmsg(const struct target *target, unsigned value, char *out)
{
    const bool has_parts = !target_has(target, FEATURE_WIDE_MESSAGE_IDS);
    const unsigned id = value % message_ids(target);
    const unsigned operation = has_parts ? (value >> MESSAGE_OPERATION_LOW) % MESSAGE_OPERATIONS : 0;
    const unsigned stream = has_parts ? (value >> MESSAGE_STREAM_LOW) % MESSAGE_STREAMS : 0;
    const struct message_row *message = find_message(target, id);
    const struct message_operation_row *known = message ? find_operation(target, message->kind, operation) : NULL;
    if (known ? known->streams || !stream : message && message->kind == MESSAGE_KIND_PLAIN && !operation && !stream) {
        out = put_text(put_text(out, "sendmsg("), message->name);
        out = known ? put_text(put_text(out, ", "), known->name) : out;
        return put_text(known && known->streams ? put_argument(out, stream) : out, ")");
    }
    if (value != (id | operation << MESSAGE_OPERATION_LOW | stream << MESSAGE_STREAM_LOW))
        return put_unsigned(out, value);
    return put_text(put_argument(put_argument(put_unsigned(put_text(out, "sendmsg("), id), operation), stream), ")");
}

// gpr_index = 'gpr_idx(' [MODE (',' MODE)*] ')' | expression
bool parse_gpr_index(struct parser *parser, int64_t *value)
{
    if (!accept_call(parser, "gpr_idx", '('))
        return parse_bounded(parser, "the indexing mode", 0, (int64_t)low_mask(GPR_INDEX_MODE_ROWS), value);
    *value = 0;
    if (accept_char(parser, ')'))
        return true;
    do {
        const struct slice name = take_name(parser);
        size_t mode = 0;
        while (mode < GPR_INDEX_MODE_ROWS && !slice_is(name, gpr_index_mode_table[mode].name))
            mode++;
        if (mode == GPR_INDEX_MODE_ROWS)
            return UNKNOWN_ROW(parser, name, "mode", gpr_index_mode_table);
        if (*value >> mode & 1)
            return parse_error(parser, name.data, "%.*s is given twice", SLICE_ARGS(name));
        *value |= 1 << mode;
    } while (accept_char(parser, ','));
    return expect_char(parser, ')');
}

char *print_gpr_index(unsigned value, char *out)
{
    if (value >> GPR_INDEX_MODE_ROWS)
        return put_hex(out, value);
    out = put_text(out, "gpr_idx(");
    for (size_t mode = 0; mode < GPR_INDEX_MODE_ROWS; mode++)
        if (value >> mode & 1)
            out = put_text(put_text(out, gpr_index_mode_table[mode].name), value >> mode > 1 ? "," : "");
    return put_text(out, ")");
}

// event = '{' [NAME ':' BIT] '}' | expression
bool parse_event(struct parser *parser, int64_t *value)
{
    if (!accept_char(parser, '{'))
        return parse_integer(parser, "the event", value);
    *value = 0;
    if (accept_char(parser, '}'))
        return true;
    const struct slice name = take_name(parser);
    FOR_ROWS (wait_event, row) {
        if (!NAMES_ROW(name, row))
            continue;
        if (!target_meets(parser->target, row->when))
            return not_on_processor(parser, name);
        if (!expect_char(parser, ':') || !parse_bounded(parser, row->name, 0, 1, value))
            return false;
        *value <<= row->bit;
        return expect_char(parser, '}');
    }
    return UNKNOWN_ROW(parser, name, "event", wait_event_table);
}

// version = part ('|' part)*      part = NAME | '(' version ')' | primary expression
bool parse_version(struct parser *parser, int64_t *value)
{
    // The assembler has these names as symbols. What follows is for other hosts, and for a name that is mistyped.
    if (parser->host->expression && (!slice_starts_with(scan_name(parser->p), "UC_VERSION_") || is_known_here(parser)))
        return parse_integer(parser, "the version", value);
    size_t depth = 0;
    *value = 0;
    do {
        while (accept_char(parser, '('))
            depth++;
        const struct slice name = scan_name(parser->p);
        struct expression_value part = {.number = -1};
        FOR_ROWS (microcode_version, row)
            part.number = NAMES_ROW(name, row) ? row->value : part.number;
        if (part.number >= 0)
            advance(parser, name.size);
        else if (!parse_expression(parser, EXPRESSION_PRIMARY, &part))
            return false;
        if (part.deferred)
            return UNKNOWN_ROW(parser, name, "version", microcode_version_table);
        *value |= part.number;
        while (depth && accept_char(parser, ')'))
            depth--;
    } while (accept_char(parser, '|'));
    return !depth || expect_char(parser, ')');
}

char *print_version(unsigned value, char *out)
{
    unsigned flags = 0;
    const char *name = NULL;
    FOR_ROWS (microcode_version, row) {
        flags |= row->value > UINT8_MAX ? value & row->value : 0;
        name = row->value == (uint8_t)value ? row->name : name;
    }
    if ((value & ~flags) > UINT8_MAX)
        return put_hex(out, value);
    for (int i = 1; i < __builtin_popcount(flags); i++)
        *out++ = '(';
    out = name ? put_text(out, name) : put_unsigned(out, (uint8_t)value);
    FOR_ROWS (microcode_version, row) {
        if (flags & row->value) {
            flags &= ~(unsigned)row->value;
            out = put_text(put_text(put_text(out, "|"), row->name), flags ? ")" : "");
        }
    }
    return out;
}
