#include "asm/source/comment.h"

#include "asm/keyword.h"
#include "base/characters.h"
#include "isa/forms.h"

// Whether a reader would take the text for a label, an assignment, a directive, a macro call or an instruction.
static bool looks_like_statement(struct assembler *as, const char *p)
{
    const char *after = skip_name(p);
    if (after > p && *after == ':') {
        p = skip_blanks(after + 1);
        if (at_statement_end(p))
            return true;
    }
    struct slice name = scan_name(p);
    if (!name.size)
        return false;
    if (*skip_blanks(p + name.size) == '=' || (*p == '.' && lower_case(p[1]) >= 'a') || find_keyword(as, name))
        return true;
    split_suffix(&name);
    return find_mnemonic(name) >= 0;
}

static void report_hidden_line(struct assembler *as, const char *separator, const char *text)
{
    char description[CHARACTER_DESCRIPTION_CAPACITY];
    describe_stray_character(separator, description);
    if (looks_like_statement(as, text) && !as->options->allow_truncation)
        asm_error(as, separator, "the statement after this character is still part of the comment: %s", description);
    else
        asm_warning(as, NULL, separator, "the text after this character is still part of the comment: %s", description);
}

const char *skip_rare_comment(struct assembler *as, const char *p)
{
    const struct source *source = as->sources.top;
    const char *next = skip_line(p, source->end);
    // The comments of an expansion were checked when its body was read.
    for (; p < next && !source->name.size; p++) {
        const size_t size = line_separator_size(p);
        const char *text = size ? p + size + strspn(p + size, " \t") : NULL;
        if (text && *text != '#' && !at_statement_end(text) && !line_separator_size(text))
            report_hidden_line(as, p, text);
    }
    return next;
}

static inline const char *next_statement(struct assembler *as, const char *p, const char *end)
{
    for (;;) {
        const unsigned_bytes16 c = load_bytes16(p);
        const unsigned size =
            first_match((c == '\n') | (c == '\r') | (c == 0) | (c == ';') | (c == '/') | (c == '"') | (c == '\''));
        p += size;
        if (size == 16)
            continue;
        if (*p == '\n')
            return p + 1;
        if (at_statement_end(p))
            return skip_comment(as, p);
        p = skip_enclosed(p, end);
        if (p >= end)
            return end;
    }
}

const char *skip_statement(struct assembler *as, const char *p)
{
    const char *end = as->sources.top->end;
    return p < end ? next_statement(as, p, end) : end;
}

struct slice find_dotted_statement(struct assembler *as, const char *p, const char **start)
{
    const char *end = as->sources.top->end;
    while (p < end) {
        *start = p;
        p = skip_blanks(p);
        if (*p == '.')
            return slice_between(p, skip_name(p));
        p = *p == '#' ? skip_comment(as, p) : next_statement(as, p, end);
    }
    return (struct slice){end, 0};
}
