#include "asm/familiar_run.h"

#include "asm/macro/macro.h"
#include "asm/source/skip.h"
#include "syntax/familiar.h"

enum { READ_AHEAD = 1024 }; // The processor's own prefetching stops at the end of each page.

// The loop below wants it inline.
inline const char *find_next_name(const struct assembler *as, const char *end)
{
    const char *p = end + 1;
    if (!USUALLY(*end == '\n')) {
        if (as->listing || !*end)
            return NULL;
        p = skip_line(end, as->sources.top->end);
    }
    if (p >= as->sources.stop)
        return NULL;
    if (*p == '\t' && p[1] >= 'a')
        return p + 1;
    while (char_is(*p, CHAR_BLANK))
        p++;
    return *p >= 'a' ? p : NULL;
}

struct familiar_run take_familiar_run(struct assembler *as, const char *p, char *out, size_t room,
                                      struct parsed_instruction *parsed)
{
    struct vocabulary *const vocabulary = as->vocabulary;
    struct familiar_run run = {.is_stuck = true};
    term_maxima maxima = {0};
    const struct form *last_form = NULL;
    for (;;) {
        __builtin_prefetch(p + READ_AHEAD);
        const struct words words = words_at(p);
        const struct slice name = {p, word_size(words)};
        const struct stencil *stencil = find_stencil(vocabulary, name);
        if (!stencil || may_be_macro(as, name))
            break;
        const bool controls_flow = stencil->controls_flow;
        const char *end = parse_familiar(vocabulary, stencil, skip_bytes(words, name.size), &maxima, parsed);
        if (!end) {
            // The line that was given up has written over these.
            parsed->instruction.form = last_form;
            parsed->fixup = INSTRUCTION_FIXUP_NONE;
            break;
        }
        memcpy(out + run.size, parsed->instruction.words, INSTRUCTION_MAX_SIZE);
        run.size += parsed->instruction.size;
        last_form = parsed->instruction.form;
        as->statement = p;
        as->cursor = end;
        p = find_next_name(as, end);
        if (!p || run.size >= room || controls_flow || parsed->fixup) {
            run.is_stuck = false;
            break;
        }
    }
    note_maxima(maxima, parsed);
    run.next = p;
    return run;
}
