// The errors of an instruction that no form takes.
#include "base/suggest.h"
#include "codec/refusal.h"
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
        const struct form *local = forms_by_any_name(target, (size_t)half->mnemonic);
        const char *name = local ? mnemonic_name(local->mnemonic).data : NULL;
        parse_error(parser, half->name.data, "instruction not supported on this GPU");
        parse_report(parser, SEVERITY_NOTE, NULL, half->name.data, "%s is on %s%s%s%s%s",
                     mnemonic_name((size_t)half->mnemonic).data, owners.text, name ? "; " : "",
                     name ? target->processor->name : "", name ? " calls it " : "", name ? name : "");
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
    const size_t most = form_layout(refusal->form)->most_written;
    const bool has_surplus = refusal->reason == REASON_COUNT_OF_OPERANDS && half->count > most;
    const char *where = refusal->argument ? argument_place(statement, refusal->argument)
                        : has_surplus     ? half->places[most]
                        : miss->place && refusal->reason != REASON_COUNT_OF_OPERANDS ? miss->place
                                                                                     : half->name.data;
    struct message message = {0};
    describe_refusal(parser->target, refusal, &miss->instruction, &message);
    if (refusal->reason == REASON_CLASS && refusal->argument->deferred && !(refusal->slot->accepts & CLASS(SYMBOL)))
        message_add(&message, "; this is a symbol whose value is not known here");
    parse_error(parser, where, "%s", message.text);
    if (refusal->reason == REASON_COUNT_OF_OPERANDS || refusal->reason == REASON_MODIFIER_NOT_TAKEN) {
        message.size = 0;
        describe_form(refusal->form, &message);
        parse_report(parser, SEVERITY_NOTE, NULL, half->name.data, "it is written: %s", message.text);
    }
}
