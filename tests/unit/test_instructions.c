// Properties of encode and decode, and of print and parse, on random instructions of every form of every generation.
#include "base/scan.h"
#include "codec/build.h"
#include "sampler.h"
#include "syntax/parse.h"
#include "syntax/print.h"
#include "unit.h"

#include <stdio.h>

enum { SAMPLES_OF_A_FORM = 4, RANDOM_INSTRUCTIONS = 20000, TEXT_CAPACITY = PRINT_CAPACITY + SCAN_PADDING };

static const struct {
    const char *processor, *attributes;
} targets[] = {
    {"gfx600", ""},
    {"gfx700", ""},
    {"gfx803", ""},
    {"gfx908", ""},
    {"gfx90a", ""},
    {"gfx950", ""},
    {"gfx1010", "+wavefrontsize64"},
    {"gfx1030", ""},
    {"gfx1100", "-real-true16"},
    {"gfx1151", "+wavefrontsize64"},
    {"gfx1201", "+real-true16"},
    {"gfx1251", "+real-true16"},
};

typedef void property(struct sampler *sampler, const struct instruction *instruction);

static void for_every_form(property *check)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct sampler sampler;
        assert_true(sampler_init(&sampler, targets[i].processor, targets[i].attributes, i));
        for (size_t number = 0; number < SAMPLES_OF_A_FORM * sampler.form_count; number++) {
            const struct form *form = sampler.forms[number / SAMPLES_OF_A_FORM];
            struct instruction instruction;
            if (can_sample(&sampler, form) && sample_instruction(&sampler, form, &instruction))
                check(&sampler, &instruction);
        }
    }
}

static void print_text(const struct target *target, const struct instruction *instruction, char text[TEXT_CAPACITY])
{
    memset(print_instruction(target, instruction, (struct slice){0}, text), 0, SCAN_PADDING + 1);
}

static bool parse_text(const struct target *target, const char *text, struct instruction *out)
{
    struct parsed_instruction parsed;
    if (!parse_instruction(target, &(struct parse_host){.lenient = true}, &text, &parsed))
        return false;
    *out = parsed.instruction;
    return true;
}

static bool same_bytes(const struct instruction *a, const struct instruction *b)
{
    return a->size == b->size && memcmp(a->words, b->words, a->size) == 0;
}

// Returns whether there is an exact text.
static bool check_exact_text(const struct target *target, const struct instruction *instruction)
{
    char text[TEXT_CAPACITY];
    char *end = print_instruction_exact(target, instruction, (struct slice){0}, EXACT_WAVESMITH, text);
    struct instruction parsed;
    if (end &&
        !(memset(end, 0, SCAN_PADDING + 1) && parse_text(target, text, &parsed) && same_bytes(&parsed, instruction)))
        fail_msg("%s: '%s' does not give %08x %08x back", target->processor->name, text, instruction->words[0],
                 instruction->words[1]);
    return end;
}

// What the assembler makes of a sample's text is a legal instruction, which must decode and have an exact text.
static void assembled_text_comes_back(struct sampler *sampler, const struct instruction *sample)
{
    const struct target *target = &sampler->target;
    char text[TEXT_CAPACITY];
    struct instruction assembled;
    struct instruction decoded;
    print_text(target, sample, text);
    if (!parse_text(target, text, &assembled))
        return;
    if (!decode_instruction(target, assembled.words, assembled.size, &decoded) || decoded.size != assembled.size ||
        strcmp(instruction_mnemonic(&decoded), instruction_mnemonic(sample)) != 0 ||
        !check_exact_text(target, &decoded))
        fail_msg("%s: '%s' does not come back as an instruction", target->processor->name, text);
}

static void flipped_bit_comes_back(struct sampler *sampler, const struct instruction *sample)
{
    struct instruction flipped = *sample;
    struct instruction decoded;
    const unsigned bit = random_below(sampler, 8 * (size_t)sample->size);
    flipped.words[bit / 32] ^= 1U << (bit % 32);
    if (decode_instruction(&sampler->target, flipped.words, flipped.size, &decoded))
        check_exact_text(&sampler->target, &decoded);
}

static void structures_build_the_same(struct sampler *sampler, const struct instruction *sample)
{
    const struct target *target = &sampler->target;
    char text[TEXT_CAPACITY];
    struct instruction instruction;
    print_text(target, sample, text);
    if (!parse_text(target, text, &instruction))
        return;
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    struct named_modifier modifiers[INSTRUCTION_MAX_MODIFIERS];
    char mnemonic[2 * NAME_PADDING];
    (void)snprintf(mnemonic, sizeof mnemonic, "%s%s", instruction_mnemonic(&instruction),
                   instruction_suffix(&instruction));
    const struct recipe recipe = {mnemonic,  instruction_second_mnemonic(&instruction),
                                  operands,  instruction_operands(target, &instruction, operands),
                                  modifiers, instruction_modifiers(&instruction, modifiers)};
    struct instruction built;
    struct message error = {0};
    if (!build_instruction(target, &recipe, &built, &error) || !same_bytes(&built, &instruction))
        fail_msg("%s: '%s' builds differently: %s", target->processor->name, text, error.text);
}

static void cut_bytes_are_no_instruction(struct sampler *sampler, const struct instruction *sample)
{
    struct instruction decoded;
    if (decode_instruction(&sampler->target, sample->words, sample->size - 1U, &decoded))
        assert_true(decoded.size < sample->size);
}

static void test_print_and_parse(void **state)
{
    (void)state;
    for_every_form(assembled_text_comes_back);
}

static void test_one_flipped_bit(void **state)
{
    (void)state;
    for_every_form(flipped_bit_comes_back);
}

static void test_encode_and_decode(void **state)
{
    (void)state;
    for_every_form(structures_build_the_same);
}

static void test_cut_instructions(void **state)
{
    (void)state;
    for_every_form(cut_bytes_are_no_instruction);
}

// A form that no sample assembles to is one that the assembler cannot reach, or that the sampler does not test.
static void test_every_form_is_reached(void **state)
{
    (void)state;
    enum { ATTEMPTS = 3000 };
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct sampler sampler;
        assert_true(sampler_init(&sampler, targets[i].processor, targets[i].attributes, i));
        for (size_t number = 0; number < sampler.form_count; number++) {
            const struct form *form = sampler.forms[number];
            bool is_reached = !can_sample(&sampler, form) || form->flags & FORM_DECODE_ONLY;
            char text[TEXT_CAPACITY] = "";
            for (size_t attempt = 0; attempt < ATTEMPTS && !is_reached; attempt++) {
                struct instruction instruction;
                if (!sample_instruction(&sampler, form, &instruction) || instruction.form != form)
                    continue;
                print_text(&sampler.target, &instruction, text);
                if (!form_layout(form)->operand_count && !form_layout(form)->modifier_count)
                    (void)snprintf(text, NAME_PADDING, "%s%s", instruction_mnemonic(&instruction),
                                   instruction_suffix(&instruction));
                is_reached =
                    parse_text(&sampler.target, text, &instruction) && instruction.form->opcode == form->opcode;
            }
            if (!is_reached)
                fail_msg("%s: %s is never reached: %s", targets[i].processor, mnemonic_name(form->mnemonic).data, text);
        }
    }
}

static void test_random_bytes(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct sampler sampler;
        assert_true(sampler_init(&sampler, targets[i].processor, targets[i].attributes, i));
        size_t texts = 0;
        for (size_t count = 0; count < RANDOM_INSTRUCTIONS; count++) {
            const uint64_t bytes[] = {random_bits(&sampler), random_bits(&sampler), random_bits(&sampler)};
            struct instruction decoded;
            texts += decode_instruction(&sampler.target, bytes, sizeof bytes, &decoded) &&
                     check_exact_text(&sampler.target, &decoded);
        }
        assert_true(texts > RANDOM_INSTRUCTIONS / 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_print_and_parse),       cmocka_unit_test(test_one_flipped_bit),
        cmocka_unit_test(test_encode_and_decode),     cmocka_unit_test(test_cut_instructions),
        cmocka_unit_test(test_every_form_is_reached), cmocka_unit_test(test_random_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
