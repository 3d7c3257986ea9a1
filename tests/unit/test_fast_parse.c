// The assembler's fast path against the parser: whatever it takes, the parser takes in silence, with the same result.
#include "sampler.h"
#include "unit.h"

#include "syntax/fast/fast_parse.h"
#include "syntax/print.h"

#include <stdio.h>
#include <stdlib.h>

// What may stand in the place of any word: operands of each kind, right and nearly right, and what may follow one.
static const char *const other_words[] = {
    "v0",
    "v1",
    "v127",
    "v128",
    "v255",
    "v256",
    "v007",
    "v[2:3]",
    "v[3:4]",
    "v[0:2]",
    "v[4:7]",
    "v[254:255]",
    "v[8:15]",
    "v[0:15]",
    "v[5:5]",
    "v1.l",
    "a1",
    "acc7",
    "a01",
    "a0x1",
    "a256",
    "a[0:1]",
    "acc[1:2]",
    "a[N:N+3]",
    "a[0:15]",
    "-a1",
    "a16",
    "abs(v1)",
    "v[0:4]",
    "0 offen",
    "0 idxen offen offset:N",
    "0 tfe",
    "0 addr64 offen",
    "a_label",
    "vcc_label",
    "src_scc",
    "s0",
    "s1",
    "s101",
    "s105",
    "s[0:1]",
    "s[1:2]",
    "s[4:7]",
    "s[104:105]",
    "s[8:15]",
    "vcc",
    "vcc_lo",
    "vcc_hi",
    "exec",
    "exec_lo",
    "exec_hi",
    "m0",
    "null",
    "scc",
    "tba",
    "ttmp1",
    "off",
    "0",
    "1",
    "64",
    "65",
    "-1",
    "-16",
    "-17",
    "-0",
    "010",
    "0x0",
    "0x40",
    "0x41",
    "0x3c00",
    "0x8000",
    "0xffff",
    "0x10000",
    "0x3f800000",
    "0xffffffff",
    "0x100000000",
    "-32769",
    "0.5",
    "-4.0",
    "3.0",
    "1+1",
    "1 +1",
    "-v1",
    "v1 ,",
    "  v2",
    "v1 v2",
    "v3 offset:8",
    "0 offset:-8",
    "v3 offset:4096",
    "v2 ; x",
    "s2 // x",
    "v4\r",
    "v1 clamp",
    "vmcnt(1)",
    "v[N]",
    "v[N+1:N+2]",
    "v[N:N+3]",
    "s[N+1]",
    "s[N:N+1]",
    "s[N+2:N+5]",
    "s[N+102]",
    "v[N+252]",
    "v[N:2]",
    "v[N].l",
    "N",
    "N+100",
    "N+60",
    "|v1|",
    "-|s2|",
    "|v1",
    "v1|",
    "-v[N]",
    "|v[2:3]|",
    "-vcc",
    "-off",
    "-null",
    "-|1|",
    "v3 offset:N+1",
    "v3 offset1:2",
    "v3 offset:4 glc",
    "v3 gds",
    "v3 op_sel:[1,0]",
    "v3 op_sel_hi:[0,1,1,1]",
    "v3 mul:2",
    "v3 clamp flip:[1]",
    "v3 src0_sel:BYTE_1",
    "v3 th:TH_ATOMIC_RETURN",
    "0x1 clamp",
    "0x1+1",
    ".L1",
    ".L1 ; x",
    ".L1 /* x */",
    ".L1+4",
    "vmcnt(1) vmcnt(2)",
    "vmcnt(1) & lgkmcnt(0)",
    "vmcnt(1) &",
    "vmcnt(1)|expcnt(0)",
    "vmcnt(64)",
    "vmcnt_sat(99)",
    "vmcnt(N)",
    "vmcnt( /*)*/ 1)",
    "depctr_va_vcc(0)",
    "depctr_sa_sdst(0)&depctr_sa_sdst(1)",
    "instid0(VALU_DEP_1) instskip(NEXT)",
    "instid1(NO_DEP)|instid1(VALU_DEP_2)",
    "instskip(SKIP_1) |",
    "                                                  v12",
    "",
};

struct trial {
    struct sampler sampler;
    struct parse_host host;
    struct parse_cache cache;
    size_t fast, wrong;
};

static void count_report(void *context, enum severity severity, const char *name, const char *where,
                         const char *message)
{
    (void)severity, (void)name, (void)where, (void)message;
    ++*(size_t *)context;
}

// The tests' expressions: labels, and sums of whole numbers and of N, which is 4.
static const char *compute_sum(void *context, const char *p, int64_t *value)
{
    (void)context;
    for (*value = 0;; p++) {
        p = skip_blanks(p);
        char *end = (char *)p + 1;
        *value += *p == 'N' ? 4 : strtoll(p, &end, 0);
        if (end == p || char_is(*end, CHAR_NAME))
            return NULL;
        p = skip_blanks(end);
        if (*p != '+')
            return p;
    }
}

static bool read_sum(void *context, const char **cursor, enum expression_extent extent, struct expression_value *out)
{
    (void)extent;
    if (!strncmp(*cursor, ".L", 2) || slice_ends_with(scan_name(*cursor), "_label")) {
        out->deferred = *cursor;
        *cursor = skip_name(*cursor);
        return true;
    }
    *cursor = compute_sum(context, *cursor, &out->number);
    return *cursor;
}

static bool are_equal(const struct parsed_instruction *a, const struct parsed_instruction *b)
{
    const struct instruction *x = &a->instruction;
    const struct instruction *y = &b->instruction;
    return x->form == y->form && x->second == y->second && x->size == y->size && x->literal_size == y->literal_size &&
           !memcmp(x->words, y->words, x->size) && a->fixup == b->fixup &&
           (!a->fixup || (a->deferred == b->deferred && a->fixup_where == b->fixup_where)) &&
           a->beyond_llvm == b->beyond_llvm && a->vgpr_end == b->vgpr_end && a->agpr_end == b->agpr_end &&
           a->sgpr_end == b->sgpr_end;
}

static void check(struct trial *trial, const char *text)
{
    const struct words words = words_at(text);
    const size_t size = word_size(words);
    const struct encode_template *template = find_encode_template(&trial->cache, (struct slice){text, size});
    struct parsed_instruction quick = {0};
    term_maxima maxima = {0};
    const char *end = template ? fast_parse(&trial->cache, template, skip_bytes(words, size), &maxima, &quick) : NULL;
    if (!end)
        return;
    note_maxima(maxima, &quick);
    trial->fast++;
    size_t reports = 0;
    const struct parse_host host = {&reports, read_sum, count_report, .lenient = trial->host.lenient};
    struct parsed_instruction parsed;
    const char *cursor = text;
    if (parse_instruction(&trial->sampler.target, &host, &cursor, &parsed) && !reports && cursor == end &&
        are_equal(&quick, &parsed))
        return;
    if (trial->wrong++ < 100)
        print_error("%s: the parser disagrees on: %s", trial->sampler.target.processor->name, text);
}

// Checks the text with another in the place of `old_size` bytes at `at`.
static void check_edit(struct trial *trial, const char *text, size_t at, size_t old_size, const char *replacement)
{
    char edited[2 * PRINT_CAPACITY];
    const int size = sprintf(edited, "%.*s%s%s\n", (int)at, text, replacement, text + at + old_size);
    memset(edited + size, 0, SCAN_PADDING + 1);
    check(trial, edited);
}

static void check_variants(struct trial *trial, const struct instruction *instruction)
{
    char text[PRINT_CAPACITY + 1];
    *print_instruction(&trial->sampler.target, instruction, (struct slice){0}, text) = '\0';
    check_edit(trial, text, 0, 0, "");
    // With no suffix, the operands choose among the forms.
    struct slice name = {text, strcspn(text, " ")};
    const char *operands = text + name.size;
    if (random_below(&trial->sampler, 2) && split_suffix(&name))
        memmove(text + name.size, operands, strlen(operands) + 1);
    const char *suffix = suffix_text((enum suffix)random_below(&trial->sampler, SUFFIX_COUNT));
    for (const char *half = text; half; half = strstr(half + 1, "v_dual"))
        check_edit(trial, text, (size_t)(half - text) + strcspn(half, " "), 0, suffix);
    for (const char *blank = strchr(text, ' '); blank; blank = strchr(blank + 1, ' '))
        check_edit(trial, text, (size_t)(blank + 1 - text), strcspn(blank + 1, ", "),
                   other_words[random_below(&trial->sampler, COUNT_OF(other_words))]);
}

static void fast_lines_parse_the_same(void **state)
{
    (void)state;
    const char *const asked = getenv("WAVESMITH_SAMPLES");
    const size_t samples = asked ? strtoul(asked, NULL, 10) : 12;
    static struct trial trial;
    for (size_t i = 0; i < (size_t)2 * SAMPLED_TARGET_COUNT; i++) {
        struct sampler *sampler = &trial.sampler;
        assert_true(sampler_init(sampler, sampled_targets[i / 2][0], sampled_targets[i / 2][1], i));
        trial.host = (struct parse_host){.expression = read_sum, .lenient = i % 2};
        parse_cache_init(&trial.cache, &sampler->target, &trial.host, compute_sum);
        trial.fast = 0;
        for (size_t number = 0; number < sampler->form_count; number++) {
            const struct form *form = sampler->forms[number];
            const size_t count = can_sample(sampler, form) ? samples * (form->flags & FORM_FIRST_HALF ? 8 : 1) : 0;
            struct instruction instruction;
            for (size_t sample = 0; sample < count; sample++)
                if (sample_instruction(sampler, form, &instruction))
                    check_variants(&trial, &instruction);
        }
        assert_true(trial.fast > sampler->form_count / 2);
    }
    assert_int_equal(trial.wrong, 0);
}

// Past the bytes that are looked at in one go, a word has no known end, and the padding must not become a part of it.
static void a_long_line_ends_where_the_text_does(struct memory *memory)
{
    struct target target;
    target_init(&target, processor_by_name(SLICE("gfx900")));
    struct parse_cache *cache = MEMORY_NEW(memory, struct parse_cache);
    parse_cache_init(cache, &target, &silent_host, compute_sum);
    for (int blanks = 1; blanks < 80; blanks++) {
        char line[128];
        const int size = sprintf(line, "v_mad_f32 v1,%*sv2, v3, v4", blanks, "");
        const char *text = padded_text(memory, line);
        const struct slice name = {text, strlen("v_mad_f32")};
        const struct words operands = skip_bytes(words_at(text), name.size);
        assert_ptr_equal(fast_parse(cache, find_encode_template(cache, name), operands, &(term_maxima){0},
                                    &(struct parsed_instruction){0}),
                         text + size);
    }
}

static void portable_maxima_agree(void **state)
{
    (void)state;
    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        const unsigned_bytes16 a = {0, 1, 2, 126, 127, 128, 129, 254, 255, 17, 99, 200, 64, 192, 33, 240};
        const unsigned_bytes16 b = (unsigned_bytes16){0} + (unsigned char)value;
        assert_int_equal(first_match(larger_bytes(a, b) != larger_bytes_portable(a, b)), 16);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_lines_parse_the_same),
        MEMORY_TEST(a_long_line_ends_where_the_text_does),
        cmocka_unit_test(portable_maxima_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
