// What the parsers of operands and values share: a cursor, numbers, punctuation and errors.
//
// The cursor always rests on the next thing to read, never on a blank. A function that returns false has reported.
#ifndef WAVESMITH_SYNTAX_PARSER_H
#define WAVESMITH_SYNTAX_PARSER_H

#include "base/scan.h"
#include "codec/constants.h"
#include "syntax/parse.h"

struct parser {
    const struct target *target;
    const struct parse_host *host;
    const char *p;
};

__attribute__((format(printf, 3, 4))) bool parse_error(const struct parser *parser, const char *where,
                                                       const char *format, ...);
__attribute__((format(printf, 5, 6))) void parse_report(const struct parser *parser, enum severity severity,
                                                        const char *name, const char *where, const char *format, ...);

static inline void advance(struct parser *parser, size_t size)
{
    parser->p = skip_blanks(parser->p + size);
}

static inline bool accept_char(struct parser *parser, char c)
{
    if (*parser->p != c)
        return false;
    advance(parser, 1);
    return true;
}

static inline bool expect_char(struct parser *parser, char c)
{
    return accept_char(parser, c) || parse_error(parser, parser->p, "expected '%c'", c);
}

static inline struct slice take_name(struct parser *parser)
{
    const struct slice name = scan_name(parser->p);
    advance(parser, name.size);
    return name;
}

// Takes `name` and then `opener`, or nothing.
bool accept_call(struct parser *parser, const char *name, char opener);

// Nearly every number is plain, so the host's expression parser is called only for the rest.
bool accept_plain_integer(struct parser *parser, enum expression_extent extent, int64_t *out);

// An integer expression, whose value may not be known yet.
bool parse_expression(struct parser *parser, enum expression_extent extent, struct expression_value *out);

// An integer expression whose value is known, and one within bounds. `what` names it in an error.
bool parse_integer(struct parser *parser, const char *what, int64_t *value);
bool parse_bounded(struct parser *parser, const char *what, int64_t least, int64_t most, int64_t *value);

// Takes a floating-point number, if one is next, and gives the bits of the double.
bool accept_float(struct parser *parser, int64_t *bits);

// Reports an unknown name, with the nearest of `count` names that are `stride` bytes apart.
bool unknown_name(const struct parser *parser, struct slice name, const char *what, const char *names, size_t count,
                  size_t stride);
#define UNKNOWN_ROW(parser, text, what, table)                                                                         \
    unknown_name(parser, text, what, (table)[0].name, COUNT_OF(table), sizeof *(table))

bool not_on_processor(const struct parser *parser, struct slice name);

#endif
