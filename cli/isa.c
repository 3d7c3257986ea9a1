// `wavesmith isa`: the instruction reference.
#include "api/handles.h"
#include "base/scan.h"
#include "base/suggest.h"
#include "codec/refusal.h"
#include "isa_json.h"
#include "output.h"
#include "reference/catalogue.h"
#include "reference/reference.h"
#include "target_options.h"

#include <ctype.h>
#include <stdlib.h>

enum { EXPLAIN, NEEDS, DIFF, JSON, PROCESSORS, MODE_COUNT, MCPU = MODE_COUNT, MATTR };

static const struct option options[] = {
    [EXPLAIN] = {"--explain", NULL, "Draw the bit fields of hexadecimal words, or of an instruction's text"},
    [NEEDS] = {"--needs", "FEATURE", "List the forms that a feature gates"},
    [DIFF] = {"--diff", NULL, "List what is new, gone and renamed from one processor to another"},
    [JSON] = {"--json", NULL, "Export the processor's instructions"},
    [PROCESSORS] = {"--processors", NULL, "List the processors"},
    [MCPU] = MCPU_OPTION,
    [MATTR] = MATTR_OPTION,
};

struct query {
    const struct invocation *invocation;
    const struct target *target;       // NULL without -mcpu, ...
    const struct processor *processor; // ... as is this.
    const char *const *words;
    size_t word_count;
    struct buffer *out;
};

#define INPUT_ERROR(query, ...)                                                                                        \
    (diagnostics_report((query)->invocation->diagnostics, SEVERITY_ERROR, NULL, __VA_ARGS__), EXIT_BAD_INPUT)

static enum exit_status show_instruction(const struct query *query, const char *word)
{
    char *lower = memory_alloc(query->out->memory, strlen(word) + NAME_PADDING, 1);
    for (size_t i = 0; word[i]; i++)
        lower[i] = (char)tolower((unsigned char)word[i]);
    struct slice name = slice_of(lower);
    split_suffix(&name);
    const int mnemonic = find_mnemonic(name);
    if (mnemonic < 0) {
        struct suggestion suggestion = {.typed = name};
        for (size_t i = 0; i < MNEMONIC_COUNT; i++)
            suggestion_offer(&suggestion, mnemonic_name(i));
        return suggestion.best.size
                   ? INPUT_ERROR(query, "there is no instruction '%s'; did you mean '%s'?", word, suggestion.best.data)
                   : INPUT_ERROR(query, "there is no instruction '%s'; a pattern such as '*%s*' searches", word, word);
    }
    if (query->processor && !next_form(query->processor, (size_t)mnemonic, NULL)) {
        struct message owners = {0};
        describe_owners((size_t)mnemonic, &owners);
        return INPUT_ERROR(query, "%s has no %s; it is on %s", query->processor->name, word, owners.text);
    }
    buffer_append_text(query->out, query->out->size ? "\n" : "");
    write_instruction_page(query->target, (size_t)mnemonic, query->out);
    return EXIT_DONE;
}

static enum exit_status look_up(const struct query *query)
{
    if (query->word_count == 0)
        return USAGE_ERROR(query->invocation, "name an instruction, or a pattern such as 'v_wmma*'");
    for (size_t i = 0; i < query->word_count; i++) {
        const char *word = query->words[i];
        if (!strpbrk(word, "*?[")) {
            if (show_instruction(query, word) != EXIT_DONE)
                return EXIT_BAD_INPUT;
        } else if (write_matches(query->processor, word, query->out) == 0) {
            return INPUT_ERROR(query, "no instruction of %s matches '%s'",
                               query->processor ? query->processor->name : "any processor", word);
        }
    }
    return EXIT_DONE;
}

// word: ["0x"] 1 to 8 hexadecimal digits; blanks and commas part two. False if the text is anything else.
static bool read_words(const char *p, struct buffer *bytes)
{
    while (*(p += strspn(p, " \t,"))) {
        char *end;
        const unsigned long long word = strtoull(p, &end, 16);
        if (hex_digit_value(*p) > 15 || word > UINT32_MAX || !strchr(" \t,", *end))
            return false;
        buffer_append(bytes, &(uint32_t){(uint32_t)word}, 4);
        p = end;
    }
    return true;
}

static enum exit_status explain_text(const struct query *query, struct slice text)
{
    ws_target target;
    wrap_target(&target, query->target);
    ws_instruction instruction;
    ws_error error;
    if (ws_parse(&target, text.data, text.size, &instruction, &error) != WS_OK) {
        diagnostics_send(query->invocation->diagnostics,
                         &(struct diagnostic){.message = error.message, .column = error.column, .source_line = text});
        return EXIT_BAD_INPUT;
    }
    write_bit_fields(query->target, &bound(&instruction)->instruction, query->out);
    return EXIT_DONE;
}

static enum exit_status explain(const struct query *query)
{
    if (!query->target || query->word_count == 0)
        return USAGE_ERROR(query->invocation, "--explain needs -mcpu, and hexadecimal words or an instruction's text");
    struct buffer text = {.memory = query->out->memory};
    for (size_t i = 0; i < query->word_count; i++)
        buffer_printf(&text, "%s%s", i ? " " : "", query->words[i]);
    struct buffer bytes = {.memory = query->out->memory};
    if (!read_words(buffer_text(&text), &bytes))
        return explain_text(query, buffer_slice(&text));

    struct instruction instruction;
    for (size_t at = 0; at < bytes.size; at += instruction.size) {
        if (!decode_instruction(query->target, bytes.data + at, bytes.size - at, &instruction))
            return INPUT_ERROR(query, "0x%08x starts no instruction of %s, or words are missing after it",
                               load32(bytes.data + at), query->processor->name);
        buffer_append_text(query->out, at ? "\n" : "");
        write_bit_fields(query->target, &instruction, query->out);
    }
    return EXIT_DONE;
}

static enum exit_status list_needs(const struct query *query)
{
    if (query->word_count)
        return USAGE_ERROR(query->invocation, "--needs takes one feature");
    const char *name = option_value(query->invocation->arguments, NEEDS);
    struct buffer known = {.memory = query->out->memory};
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (strcmp(name, feature_names[feature]) != 0)
            buffer_printf(&known, " %s", feature_names[feature]);
        else if (write_gated_forms(query->processor, feature, query->out))
            return EXIT_DONE;
        else
            return INPUT_ERROR(query, "no form of %s needs %s",
                               query->processor ? query->processor->name : "any processor", name);
    }
    return INPUT_ERROR(query, "there is no feature '%s'; the features are:%s", name, buffer_text(&known));
}

static enum exit_status list_differences(const struct query *query)
{
    if (query->word_count != 2 || query->target)
        return USAGE_ERROR(query->invocation, "--diff takes two processors, and no -mcpu");
    struct target targets[2];
    struct target_error error;
    for (size_t i = 0; i < 2; i++)
        if (!target_parse_id(&targets[i], slice_of(query->words[i]), &error))
            return USAGE_ERROR(query->invocation, "%s", error.message);
    write_differences(targets[0].processor, targets[1].processor, query->out);
    return EXIT_DONE;
}

static enum exit_status export_json(const struct query *query)
{
    if (!query->target || query->word_count > 1)
        return USAGE_ERROR(query->invocation, "--json needs -mcpu, and takes at most one name or pattern");
    write_isa_json(query->processor, query->word_count ? query->words[0] : NULL, query->out);
    return EXIT_DONE;
}

static enum exit_status list_processors(const struct query *query)
{
    if (query->word_count || query->target)
        return USAGE_ERROR(query->invocation, "--processors takes nothing else");
    write_processors(query->out);
    return EXIT_DONE;
}

typedef enum exit_status answer_function(const struct query *query);

static enum exit_status run(const struct invocation *invocation)
{
    static answer_function *const answers[MODE_COUNT] = {[EXPLAIN] = explain,
                                                         [NEEDS] = list_needs,
                                                         [DIFF] = list_differences,
                                                         [JSON] = export_json,
                                                         [PROCESSORS] = list_processors};
    answer_function *answer = look_up;
    for (size_t mode = 0; mode < MODE_COUNT; mode++) {
        if (option_given(invocation->arguments, mode) && answer != look_up)
            return USAGE_ERROR(invocation, "--explain, --needs, --diff, --json and --processors exclude each other");
        if (option_given(invocation->arguments, mode))
            answer = answers[mode];
    }
    struct target target;
    if (!target_from_options(invocation, MCPU, MATTR, &target))
        return EXIT_BAD_USAGE;

    struct buffer out = {.memory = invocation->memory};
    const enum exit_status status = answer(&(struct query){.invocation = invocation,
                                                           .target = target.processor ? &target : NULL,
                                                           .processor = target.processor,
                                                           .words = invocation->arguments->operands.items,
                                                           .word_count = invocation->arguments->operands.count,
                                                           .out = &out});
    write_output("-", buffer_slice(&out), invocation->diagnostics);
    return status;
}

const struct command isa_command = {
    .name = "isa",
    .summary = "Look up instructions and their encodings",
    .operands = "[NAME | PATTERN]...",
    .description =
        "A NAME shows an instruction's forms, operands, modifiers and processors. A PATTERN such as 'v_wmma*'\n"
        "searches. -mcpu narrows both to one processor.\n",
    .options = OPTION_TABLE(options),
    .run = run,
};
