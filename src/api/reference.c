// The instruction reference: from a question to the page that answers it, and an instruction set as trees.
#include "reference/reference.h"

#include "api/call.h"
#include "base/scan.h"
#include "base/scratch.h"
#include "base/suggest.h"
#include "codec/refusal.h"
#include "emu/run.h"

#include <stdlib.h>

struct query {
    struct call call;
    ws_read_options options;
    const char *subject;
    const struct target *target;       // May be NULL, ...
    const struct processor *processor; // ... as may this.
    struct buffer *out;
};

#define REFUSE(query, ...) diagnostics_report(&(query)->call.diagnostics, SEVERITY_ERROR, NULL, __VA_ARGS__)

static const char *scope_of(const struct query *query)
{
    return query->processor ? query->processor->name : "any processor";
}

static void refuse_mnemonic(struct query *query, struct slice name)
{
    const char *const word = query->subject;
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < MNEMONIC_COUNT; i++)
        suggestion_offer(&suggestion, mnemonic_name(i));
    if (suggestion.best.size)
        REFUSE(query, "there is no instruction '%s'; did you mean '%s'?", word, suggestion.best.data);
    else
        REFUSE(query, "there is no instruction '%s'; a pattern such as '*%s*' searches", word, word);
}

static void look_up(void *context)
{
    struct query *query = context;
    const char *const word = query->subject;
    if (strpbrk(word, "*?[")) {
        if (!write_matches(query->processor, word, query->out))
            REFUSE(query, "no instruction of %s matches '%s'", scope_of(query), word);
        return;
    }
    char *lower = memory_alloc(query->out->memory, strlen(word) + NAME_PADDING, 1);
    for (size_t i = 0; word[i]; i++)
        lower[i] = (char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] | 0x20 : word[i]);
    struct slice name = slice_of(lower);
    split_suffix(&name);
    const int mnemonic = find_mnemonic(name);
    if (mnemonic < 0) {
        refuse_mnemonic(query, name);
    } else if (query->processor && !next_form(query->processor, (size_t)mnemonic, NULL)) {
        struct message owners = {0};
        describe_owners((size_t)mnemonic, &owners);
        REFUSE(query, "%s has no %s; it is on %s", query->processor->name, word, owners.text);
    } else {
        write_instruction_page(query->target, (size_t)mnemonic, query->out);
    }
}

// numbers = ['['] (['0x'] HEX_DIGIT+)* [']'], with blanks or commas between them. They are 32-bit words; or bytes, as
// -show-encoding prints them, if there are at least four and each has two digits. False for any other text.
static bool read_encoding(const char *p, struct buffer *bytes)
{
    static const char separators[] = " \t,[]";
    bool all_have_two_digits = true;
    while (*(p += strspn(p, separators))) {
        char *end;
        const unsigned long long number = strtoull(p, &end, 16);
        if (hex_digit_value(*p) > 15 || number > UINT32_MAX || !strchr(separators, *end))
            return false;
        buffer_append(bytes, &(uint32_t){(uint32_t)number}, 4);
        all_have_two_digits &= end - p == ((p[1] | 0x20) == 'x' ? 4 : 2);
        p = end;
    }
    if (all_have_two_digits && bytes->size >= 4 * 4) {
        bytes->size /= 4;
        for (size_t i = 0; i < bytes->size; i++)
            bytes->data[i] = bytes->data[4 * i];
    }
    return bytes->size;
}

static void explain_text(struct query *query, struct slice text)
{
    ws_instruction instruction;
    ws_error error;
    if (ws_parse(query->options.target, text.data, text.size, &instruction, &error) == WS_OK)
        write_bit_fields(query->target, &bound(&instruction)->instruction, query->out);
    else
        diagnostics_send(&query->call.diagnostics,
                         &(struct diagnostic){.message = error.message, .column = error.column, .source_line = text});
}

static void explain(void *context)
{
    struct query *query = context;
    struct buffer bytes = {.memory = query->out->memory};
    if (!read_encoding(query->subject, &bytes)) {
        explain_text(query, slice_of(query->subject));
        return;
    }
    struct instruction instruction;
    for (size_t at = 0; at < bytes.size; at += instruction.size) {
        if (!decode_instruction(query->target, bytes.data + at, bytes.size - at, &instruction)) {
            uint32_t word = 0;
            memcpy(&word, bytes.data + at, bytes.size - at < sizeof word ? bytes.size - at : sizeof word);
            REFUSE(query, "0x%08x starts no instruction of %s, or words are missing after it", word,
                   query->processor->name);
            return;
        }
        buffer_append_text(query->out, at ? "\n" : "");
        write_bit_fields(query->target, &instruction, query->out);
    }
}

// LLVM's spellings count too where they name the same thing: +fp8-insts, wavefrontsize64.
static bool names_feature(const char *subject, enum feature feature)
{
    struct slice name = slice_of(subject + (*subject == '+'));
    name.size -= slice_ends_with(name, "-insts") ? strlen("-insts") : 0;
    FOR_ROWS (attribute, row)
        if (row->feature == feature && row->plus == ATTRIBUTE_EFFECT_ON && slice_is(name, row->name))
            return true;
    return slice_is(name, feature_names[feature]);
}

static void list_gated_forms(void *context)
{
    struct query *query = context;
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (names_feature(query->subject, feature)) {
            if (!write_gated_forms(query->processor, feature, query->out))
                REFUSE(query, "no form of %s needs %s", scope_of(query), query->subject);
            return;
        }
    }
    struct buffer known = {.memory = query->out->memory};
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (gates_forms(feature))
            buffer_printf(&known, " %s", feature_names[feature]);
    REFUSE(query, "there is no feature '%s'; those that gate forms are:%s", query->subject, buffer_text(&known));
}

static void list_differences(void *context)
{
    struct query *query = context;
    struct target other;
    struct target_error error;
    if (target_parse_id(&other, slice_of(query->subject), &error))
        write_differences(query->processor, other.processor, query->out);
    else
        REFUSE(query, "%s", error.message);
}

static void list_processors(void *context)
{
    write_processors(((struct query *)context)->out);
}

static void list_unrunnable(void *context)
{
    const struct query *query = context;
    list_without_meaning(query->target, query->out);
}

ws_status ws_describe(ws_topic topic, const char *subject, const ws_read_options *options, ws_buffer *text)
{
    static void (*const answers[])(void *query) = {
        [WS_TOPIC_INSTRUCTION] = look_up,        [WS_TOPIC_ENCODING] = explain,
        [WS_TOPIC_FEATURE] = list_gated_forms,   [WS_TOPIC_DIFFERENCES] = list_differences,
        [WS_TOPIC_PROCESSORS] = list_processors, [WS_TOPIC_UNRUNNABLE] = list_unrunnable};
    struct query query = {.subject = subject ? subject : "", .out = &query.call.out.text};
    ws_status status = start_reading(&query.call, options, &query.options);
    query.target = inner_target(query.options.target);
    query.processor = query.target ? query.target->processor : NULL;
    void (*const answer)(void *query) = (size_t)topic < COUNT_OF(answers) ? answers[topic] : NULL;
    if (status == WS_OK && !answer)
        status = call_refuse(&query.call, "this version does not know the topic");
    if (status == WS_OK && !query.target &&
        (topic == WS_TOPIC_ENCODING || topic == WS_TOPIC_DIFFERENCES || topic == WS_TOPIC_UNRUNNABLE))
        status = call_refuse(&query.call, "the topic needs a target");
    return call_complete(&query.call, status, answer, text);
}

struct listing {
    struct call call;
    const struct processor *processor;
    const char *pattern;
    ws_tree_callback *on_instruction;
    struct alias_list aliases;
    struct memory scratch;
    size_t mnemonic;
    bool is_stopped;
};

static void hand_over_instruction(void *context)
{
    struct listing *listing = context;
    const struct metadata tree =
        instruction_tree(&listing->scratch, listing->processor, listing->mnemonic, &listing->aliases);
    listing->is_stopped = !listing->on_instruction(listing->call.context, (const ws_metadata *)&tree);
}

static void list_instructions(void *context)
{
    struct listing *listing = context;
    listing->aliases = aliases_on(&listing->call.memory, listing->processor);
    const uint16_t *order = sorted_mnemonics(&listing->call.memory);
    for (size_t i = 0; i < MNEMONIC_COUNT && !listing->is_stopped; i++) {
        listing->mnemonic = order[i];
        if (is_own_name(listing->processor, order[i]) && mnemonic_matches(listing->pattern, order[i]))
            with_scratch(&listing->call.memory, &listing->scratch, hand_over_instruction, listing);
    }
}

ws_status ws_instruction_set(const ws_target *target, const char *pattern, ws_tree_callback *on_instruction,
                             void *context)
{
    struct listing listing = {
        .processor = target->target.processor, .pattern = pattern, .on_instruction = on_instruction};
    call_init(&listing.call, NULL, NULL, context);
    return call_complete(&listing.call, WS_OK, list_instructions, NULL);
}
