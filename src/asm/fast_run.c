#include "asm/fast_run.h"

#include "asm/macro/macro.h"
#include "asm/source/skip.h"
#include "syntax/fast/fast_parse.h"

enum { READ_AHEAD = 1024 }; // The processor's own prefetching stops at the end of each page.

// The loop below wants it inline.
inline const char *find_next_name(const struct assembler *as, const char *end)
{
    for (;;) {
        const char *p = end + 1;
        if (!USUALLY(*end == '\n') && (as->listing || !(p = skip_plain_line(end))))
            return NULL;
        if (p >= as->sources.stop)
            return NULL;
        if (*p == '\t' && p[1] >= 'a')
            return p + 1;
        if (*(end = skip_blanks(p)) >= 'a')
            return end;
        if (!at_statement_end(end) || as->listing)
            return NULL;
    }
}

struct fast_run take_fast_run(struct assembler *as, const char *p, char *out, size_t room,
                              struct parsed_instruction *parsed)
{
    struct parse_cache *const cache = as->instructions.cache;
    struct fast_run run = {.is_stuck = true};
    term_maxima maxima = {0};
    const struct form *last_form = NULL;
    for (;;) {
        __builtin_prefetch(p + READ_AHEAD);
        const struct words words = words_at(p);
        const struct slice name = {p, word_size(words)};
        const struct encode_template *template = find_encode_template(cache, name);
        if (!template || may_be_macro(as, name))
            break;
        const bool controls_flow = template->controls_flow;
        const uint16_t vgpr_end = parsed->vgpr_end;
        const uint16_t agpr_end = parsed->agpr_end;
        const uint16_t sgpr_end = parsed->sgpr_end;
        term_maxima raised = maxima;
        const char *end = fast_parse(cache, template, skip_bytes(words, name.size), &raised, parsed);
        if (!end) {
            // A line that is given up must leave no trace, though it has written over these.
            parsed->instruction.form = last_form;
            parsed->fixup = INSTRUCTION_FIXUP_NONE;
            parsed->vgpr_end = vgpr_end;
            parsed->agpr_end = agpr_end;
            parsed->sgpr_end = sgpr_end;
            break;
        }
        maxima = raised;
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
