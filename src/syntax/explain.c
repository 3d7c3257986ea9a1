// The errors of an instruction that no form takes.
#include "base/suggest.h"
#include "codec/refusal.h"
#include "syntax/counterparts.h"
#include "syntax/statement.h"

void explain_unknown_mnemonic(const struct statement *statement, const struct half *half)
{
    const struct parser *parser = &statement->parser;
    const struct target *target = parser->target;
    if (!parser->host->report)
        return;
    if (half->mnemonic >= 0) {
        struct message owners = {0};
        describe_owners((size_t)half->mnemonic, &owners);
        describe_counterpart(target, (size_t)half->mnemonic, &owners);
        parse_error(parser, half->name.data, "instruction not supported on this GPU");
        parse_report(parser, SEVERITY_NOTE, NULL, half->name.data, "%s is on %s",
                     mnemonic_name((size_t)half->mnemonic).data, owners.text);
        return;
    }
    struct suggestion suggestion = {.typed = half->name};
    const enum suffix suffix = split_suffix(&suggestion.typed);
    for (size_t mnemonic = 0; mnemonic < MNEMONIC_COUNT; mnemonic++)
        if (exists_on(target, first_form(target->processor->generation, mnemonic)))
            suggestion_offer(&suggestion, mnemonic_name(mnemonic));
    if (!half->name.size)
        parse_error(parser, half->name.data, "expected an instruction");
    else if (suggestion.best.size)
        parse_error(parser, half->name.data, "invalid instruction '%.*s'; did you mean '%.*s%s'?",
                    SLICE_ARGS(half->name), SLICE_ARGS(suggestion.best), suffix_text(suffix));
    else
        parse_error(parser, half->name.data, "invalid instruction '%.*s'", SLICE_ARGS(half->name));
}

static void explain_no_candidate(const struct statement *statement)
{
    const struct parser *parser = &statement->parser;
    const struct half *half = statement->halves;
    if (!exists_on(parser->target, half->forms))
        explain_unknown_mnemonic(statement, half);
    else if (statement->is_dual && !(half->forms->flags & FORM_FIRST_HALF))
        parse_error(parser, half->name.data, "%.*s can only be the second half", SLICE_ARGS(half->name));
    else if (statement->is_dual)
        parse_error(parser, half->name.data, "%.*s and %.*s cannot be issued together in this order",
                    SLICE_ARGS(half->name), SLICE_ARGS(half[1].name));
    else if (half->suffix)
        parse_error(parser, half->name.data, "%s has no %s form on %s", mnemonic_name((size_t)half->mnemonic).data,
                    suffix_text(half->suffix), parser->target->processor->name);
    else
        parse_error(parser, half->name.data, "%.*s needs halves such as v1.l, and -mattr=+real-true16",
                    SLICE_ARGS(half->name));
}

// Where the text has the slot's modifier, or NULL.
static const char *modifier_place(const struct half *half, const struct slot *slot)
{
    for (const char *p = half->places[half->count]; slot && !at_statement_end(p); p++) {
        const struct slice name = scan_name(p);
        const struct word *word = find_word(name);
        if (word && word->field == slot->field)
            return p;
        p += name.size ? name.size - 1 : 0;
    }
    return NULL;
}

static const char *place_of_miss(const struct statement *statement, const struct half *half, const struct miss *miss)
{
    const struct refusal *refusal = &miss->refusal;
    const size_t most = form_layout(refusal->form)->most_written;
    if (refusal->argument)
        return argument_place(statement, refusal->argument);
    if (refusal->reason == REASON_COUNT_OF_OPERANDS)
        return half->places[half->count > most ? most : half->count];
    const char *place = miss->place ? miss->place : modifier_place(half, refusal->slot);
    return place ? place : half->name.data;
}

void explain_miss(const struct statement *statement, const struct miss *miss)
{
    const struct parser *parser = &statement->parser;
    const struct refusal *refusal = &miss->refusal;
    if (!parser->host->report)
        return;
    if (miss->progress < 0) {
        explain_no_candidate(statement);
        return;
    }
    const struct half *half = &statement->halves[(refusal->form->flags & FORM_SECOND_HALF) != 0];
    const char *where = place_of_miss(statement, half, miss);
    struct message message = {0};
    describe_refusal(parser->target, refusal, &miss->instruction, &message);
    if (refusal->reason == REASON_CLASS && refusal->argument->deferred && !(refusal->slot->accepts & CLASS(SYMBOL)))
        message_add(&message, "; this is a symbol whose value is not known here");
    if (refusal->reason == REASON_COUNT_OF_OPERANDS && where == half->places[half->count] && !at_statement_end(where) &&
        !at_second_half(where))
        message_add(&message, "; all operands go before the modifiers");
    if (refusal->reason == REASON_CLASS && half->suffix == SUFFIX_E32 && !(refusal->form->flags & FORM_BARE) &&
        refusal->form->suffix)
        message_add(&message, "; without _e32 the long form can be chosen");
    parse_error(parser, where, "%s", message.text);
    if (refusal->reason == REASON_COUNT_OF_OPERANDS || refusal->reason == REASON_MODIFIER_NOT_TAKEN) {
        message.size = 0;
        describe_form(refusal->form, &message);
        parse_report(parser, SEVERITY_NOTE, NULL, half->name.data, "it is written: %s", message.text);
    }
}
