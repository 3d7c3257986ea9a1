#include "asm/macro/template.h"

#include "base/digits.h"
#include "base/scan.h"

enum { COPY_STEP = 32 };

const struct parameter *find_parameter(const struct parameter_list *parameters, struct slice name)
{
    if (parameters->by_name.count)
        return name_map_get(&parameters->by_name, name);
    for (size_t i = 0; i < parameters->count; i++)
        if (slice_equal(parameters->items[i].name, name))
            return &parameters->items[i];
    return NULL;
}

static const char *skip_parameter_name(const char *p, const char *end)
{
    while (p < end && char_is(*p, CHAR_NAME) && *p != '?')
        p++;
    return p;
}

const struct parameter *find_bare_parameter(const struct parameter_list *parameters, struct slice text)
{
    const char *end = text.data + text.size;
    for (const char *p = text.data; p < end && !at_statement_end(p);) {
        const char *after = skip_parameter_name(p + (*p == '\\'), end);
        const struct parameter *parameter = find_parameter(parameters, slice_between(p, after));
        if (parameter)
            return parameter;
        p = after > p ? after : p + 1;
    }
    return NULL;
}

struct compiler {
    struct memory *memory;
    bool alternate;
    struct template *template;
    const char *copied; // The text before this is in the template.
};

static const char *add_piece(struct compiler *compiler, const char *start, size_t insert, const char *after)
{
    struct template *template = compiler->template;
    *VECTOR_PUSH(compiler->memory, template->pieces) =
        (struct template_piece){slice_between(compiler->copied, start), insert};
    template->fixed_size += (uint64_t)(start - compiler->copied);
    template->fixed_size += insert == INSERT_CALL_COUNT || insert == INSERT_OWN_COUNT ? DIGITS_CAPACITY : 0;
    return compiler->copied = after;
}

// reference = '\' NAME | NAME, where the second and a '&' after either need .altmacro. Returns where to go on.
static const char *compile_reference(struct compiler *compiler, const struct parameter_list *parameters, const char *p,
                                     const char *end)
{
    const char *name = p + (*p == '\\');
    const char *after = skip_parameter_name(name, end);
    const struct parameter *parameter = find_parameter(parameters, slice_between(name, after));
    if (!parameter)
        return after > p ? after : p + 1;
    after += compiler->alternate && after < end && *after == '&';
    return add_piece(compiler, p, (size_t)(parameter - parameters->items), after);
}

void compile_template(struct memory *memory, const struct macro_state *macros, struct template *template,
                      struct slice body, const struct parameter_list *parameters, bool has_call_count)
{
    struct compiler compiler = {memory, macros->alternate, template, body.data};
    const char *end = body.data + body.size;
    template->pieces.count = 0;
    template->fixed_size = 0;
    for (const char *p = body.data; p < end;) {
        if (!macros->alternate && !(p = memchr(p, '\\', (size_t)(end - p))))
            break;
        if (*p == '\\' && p[1] == '@' && has_call_count)
            p = add_piece(&compiler, p, INSERT_CALL_COUNT, p + 2);
        else if (*p == '\\' && p[1] == '+')
            p = add_piece(&compiler, p, INSERT_OWN_COUNT, p + 2);
        else if (*p == '\\' && p[1] == '(' && p[2] == ')')
            p = add_piece(&compiler, p, INSERT_NOTHING, p + 3);
        else
            p = compile_reference(&compiler, parameters, p, end);
    }
    add_piece(&compiler, end, INSERT_NOTHING, end);
}

uint64_t template_size(const struct template *template, const struct macro_argument *arguments)
{
    // A piece counts as a byte, so that a body of empty arguments is not free.
    uint64_t size = template->fixed_size + template->pieces.count;
    for (size_t i = 0; i < template->pieces.count; i++)
        if (template->pieces.items[i].insert < INSERT_OWN_COUNT)
            size += arguments[template->pieces.items[i].insert].size;
    return size;
}

// Most pieces are short, and a fixed-size copy is several times as fast as a call to memcpy().
static inline char *copy_padded(char *out, const char *from, size_t size)
{
    memcpy(out, from, COPY_STEP);
    for (size_t done = COPY_STEP; done < size; done += COPY_STEP)
        memcpy(out + done, from + done, COPY_STEP);
    return out + size;
}

char *expand_template(const struct macro_state *macros, const struct template *template,
                      const struct macro_argument *arguments, uint64_t own_count, char *out)
{
    const char *argument_text = macros->argument_text.data;
    const struct template_piece *end = template->pieces.items + template->pieces.count;
    for (const struct template_piece *piece = template->pieces.items; piece < end; piece++) {
        out = copy_padded(out, piece->text.data, piece->text.size);
        if (piece->insert < INSERT_OWN_COUNT)
            out = copy_padded(out, argument_text + arguments[piece->insert].start, arguments[piece->insert].size);
        else if (piece->insert != INSERT_NOTHING)
            out = put_unsigned(out, piece->insert == INSERT_OWN_COUNT ? own_count : macros->calls);
    }
    return out;
}
