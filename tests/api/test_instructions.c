// The instruction layer, through the public header alone.
#include "api_test.h"

static ws_target *gfx942, *gfx1201;

static int create_targets(void **state)
{
    (void)state;
    return ws_target_create("gfx942:xnack-", NULL, &gfx942, NULL) || ws_target_create("gfx1201", NULL, &gfx1201, NULL);
}

static int free_targets(void **state)
{
    (void)state;
    ws_target_free(gfx942);
    ws_target_free(gfx1201);
    return 0;
}

static ws_instruction parse(const ws_target *target, const char *text)
{
    ws_instruction instruction;
    ws_error error;
    if (ws_parse(target, text, strlen(text), &instruction, &error) != WS_OK)
        fail_msg("%s: %s", text, error.message);
    return instruction;
}

static void assert_text(const ws_instruction *instruction, const char *expected)
{
    char text[WS_TEXT_CAPACITY];
    assert_int_equal(ws_print(instruction, WS_SYNTAX_LLVM, text, sizeof text), strlen(expected));
    assert_string_equal(text, expected);
}

static void targets_have_ids_and_modes(void **state)
{
    (void)state;
    assert_string_equal(ws_target_id(gfx942), "gfx942:xnack-");
    assert_int_equal(ws_target_wave_size(gfx1201), 32);
    ws_target *target;
    ws_error error;
    assert_int_equal(ws_target_create("gfx1201", "+nonsense", &target, &error), WS_BAD_INPUT);
    assert_null(target);
    assert_non_null(strstr(error.message, "nonsense"));
}

static void bytes_and_text_go_both_ways(void **state)
{
    (void)state;
    static const uint32_t words[] = {0x7e0602ff, 0x12345678};
    ws_instruction instruction;
    assert_int_equal(ws_decode(gfx942, words, sizeof words - 1, &instruction), 0);
    assert_int_equal(ws_decode(gfx942, words, sizeof words, &instruction), 8);
    assert_text(&instruction, "v_mov_b32_e32 v3, 0x12345678");

    instruction = parse(gfx942, "\tv_mov_b32 v3, 0x12345678 ; a comment\r\n");
    uint32_t encoded[2] = {0};
    assert_int_equal(ws_encode(&instruction, encoded, 7), 8);
    assert_int_equal(encoded[0], 0);
    assert_int_equal(ws_encode(&instruction, encoded, 8), 8);
    assert_memory_equal(encoded, words, 8);
}

static void printing_cuts_as_snprintf_does(void **state)
{
    (void)state;
    const ws_instruction instruction = parse(gfx942, "s_endpgm");
    char text[6] = "?????";
    assert_int_equal(ws_print(&instruction, WS_SYNTAX_LLVM, NULL, 0), 8);
    assert_int_equal(ws_print(&instruction, WS_SYNTAX_LLVM, text, 4), 8);
    assert_memory_equal(text, "s_e\0?", 6);
}

static void exact_text_keeps_unused_bits(void **state)
{
    (void)state;
    static const uint32_t words[] = {0xd5030003, 0x02020b04};
    ws_instruction instruction;
    assert_int_equal(ws_decode(gfx1201, words, sizeof words, &instruction), 8);
    char text[WS_TEXT_CAPACITY];
    ws_print(&instruction, WS_SYNTAX_EXACT, text, sizeof text);
    instruction = parse(gfx1201, text);
    uint32_t encoded[2];
    assert_int_equal(ws_encode(&instruction, encoded, sizeof encoded), 8);
    assert_memory_equal(encoded, words, 8);
}

static void parse_errors_have_a_column(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t column;
    } cases[] = {{"", 1}, {" nonsense", 2}, {"s_mov_b32 s0, v1", 15}, {"s_nop 0\ns_nop 1", 9}, {"s_branch label", 10}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ws_instruction instruction;
        ws_error error;
        assert_int_equal(ws_parse(gfx942, cases[i].text, strlen(cases[i].text), &instruction, &error), WS_BAD_INPUT);
        assert_int_equal(error.column, cases[i].column);
        assert_int_equal(ws_parse(gfx942, cases[i].text, strlen(cases[i].text), &instruction, NULL), WS_BAD_INPUT);
    }
}

static void branches_have_classes_traits_and_targets(void **state)
{
    (void)state;
    const ws_instruction branch = parse(gfx942, "s_cbranch_scc1 -3");
    const ws_instruction load = parse(gfx942, "ds_read_b32 v1, v2");
    assert_string_equal(ws_class_name(ws_instruction_class(&branch)), "branch");
    assert_int_equal(ws_instruction_class(&load), WS_CLASS_LDS);
    assert_int_equal(ws_instruction_traits(&branch), WS_TRAIT_JUMPS | WS_TRAIT_CONDITIONAL);
    assert_int_equal(ws_instruction_traits(&load), WS_TRAIT_LOADS);
    uint64_t address;
    assert_true(ws_branch_target(&branch, 0x1000, &address));
    assert_int_equal(address, 0x1000 + 4 - 12);
    assert_false(ws_branch_target(&load, 0x1000, &address));
}

static void assert_register(const ws_operand *operand, ws_operand_kind kind, uint32_t index, uint32_t count,
                            uint32_t flags)
{
    assert_int_equal(operand->kind, kind);
    assert_int_equal(operand->index, index);
    assert_int_equal(operand->count, count);
    assert_int_equal(operand->flags, flags);
}

static void operands_are_structured(void **state)
{
    (void)state;
    ws_operand operands[WS_OPERANDS_CAPACITY];
    const ws_instruction add = parse(gfx942, "v_add_f64 v[2:3], -|s[4:5]|, 1.0");
    assert_int_equal(ws_operands(&add, operands, WS_OPERANDS_CAPACITY), 4);
    assert_register(&operands[0], WS_OPERAND_VGPR, 2, 2, WS_WRITTEN);
    assert_register(&operands[1], WS_OPERAND_SGPR, 4, 2, WS_READ | WS_NEG | WS_ABS);
    assert_string_equal(operands[1].name, "src0");
    assert_string_equal(operands[1].type, "f64");
    assert_int_equal(operands[2].kind, WS_OPERAND_CONSTANT);
    assert_int_equal(operands[2].value, 0x3ff0000000000000);
    assert_register(&operands[3], WS_OPERAND_SPECIAL, WS_EXEC_LO, 2, WS_READ | WS_IMPLICIT);

    const ws_instruction compare = parse(gfx942, "s_cmp_eq_u32 m0, 0x100");
    assert_int_equal(ws_operands(&compare, NULL, 0), 3);
    ws_operands(&compare, operands, WS_OPERANDS_CAPACITY);
    assert_register(&operands[0], WS_OPERAND_SPECIAL, WS_M0, 1, WS_READ);
    assert_int_equal(operands[1].kind, WS_OPERAND_LITERAL);
    assert_register(&operands[2], WS_OPERAND_SPECIAL, WS_SCC, 1, WS_WRITTEN | WS_IMPLICIT);
}

static void builds_without_text(void **state)
{
    (void)state;
    const ws_operand operands[] = {
        {.kind = WS_OPERAND_VGPR, .index = 4, .count = 2},
        {.kind = WS_OPERAND_VGPR, .index = 1, .count = 1},
        {.kind = WS_OPERAND_SGPR, .index = 8, .count = 2},
    };
    ws_instruction load;
    ws_error error;
    assert_int_equal(
        ws_build(gfx1201, "global_load_b64", operands, 3, &(ws_named_value){"offset", -16}, 1, &load, &error), WS_OK);
    assert_text(&load, "global_load_b64 v[4:5], v1, s[8:9] offset:-16");
    assert_int_equal(ws_build(gfx1201, "global_load_b32", operands, 3, NULL, 0, &load, &error), WS_BAD_INPUT);
    assert_int_equal(ws_build(gfx1201, "nonsense", NULL, 0, NULL, 0, &load, NULL), WS_BAD_INPUT);
}

static void changes_keep_the_form_while_it_fits(void **state)
{
    (void)state;
    const ws_operand v7 = {.kind = WS_OPERAND_VGPR, .index = 7, .count = 1};
    const ws_operand s7 = {.kind = WS_OPERAND_SGPR, .index = 7, .count = 1};
    ws_instruction add = parse(gfx942, "v_add_f32_e64 v1, v2, v3");
    assert_int_equal(ws_set_operand(&add, 2, &v7, NULL), WS_OK);
    assert_text(&add, "v_add_f32_e64 v1, v2, v7");

    add = parse(gfx942, "v_add_f32_e32 v1, v2, v3");
    assert_int_equal(ws_set_operand(&add, 2, &s7, NULL), WS_OK);
    assert_int_equal(ws_set_modifier(&add, "clamp", 1, NULL), WS_OK);
    assert_text(&add, "v_add_f32_e64 v1, v2, s7 clamp");

    ws_instruction dual = parse(gfx1201, "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v2, v4");
    assert_string_equal(ws_second_mnemonic(&dual), "v_dual_add_f32");
    assert_null(ws_second_mnemonic(&add));
    assert_int_equal(ws_set_operand(&dual, 3, &v7, NULL), WS_OK);
    assert_text(&dual, "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v7, v4");
}

static void a_refused_change_changes_nothing(void **state)
{
    (void)state;
    ws_instruction load = parse(gfx942, "ds_read_b32 v1, v2 offset:8");
    const ws_operand beyond = {.kind = WS_OPERAND_VGPR, .index = 0x10001, .count = 1};
    const ws_operand fine = {.kind = WS_OPERAND_VGPR, .index = 3, .count = 1};
    ws_error error;
    assert_int_equal(ws_set_modifier(&load, "offset", 0x10000, &error), WS_BAD_INPUT);
    assert_int_equal(ws_set_modifier(&load, "clamp", 1, &error), WS_BAD_INPUT);
    assert_int_equal(ws_set_modifier(&load, "ofset", 1, &error), WS_BAD_INPUT);
    assert_non_null(strstr(error.message, "unknown modifier 'ofset'"));
    assert_int_equal(ws_set_operand(&load, 0, &beyond, &error), WS_BAD_INPUT);
    assert_int_equal(ws_set_operand(&load, 2, &fine, &error), WS_BAD_ARGUMENT); // An implicit one.
    assert_int_equal(ws_set_operand(&load, 99, &fine, &error), WS_BAD_ARGUMENT);
    assert_text(&load, "ds_read_b32 v1, v2 offset:8");
}

static void modifiers_are_listed_set_or_not(void **state)
{
    (void)state;
    const ws_instruction load = parse(gfx942, "global_load_dword v1, v[2:3], off offset:-8 nt");
    ws_named_value modifiers[WS_MODIFIERS_CAPACITY];
    const size_t count = ws_modifiers(&load, modifiers, WS_MODIFIERS_CAPACITY);
    assert_int_equal(ws_modifiers(&load, modifiers, 0), count);
    assert_in_range(count, 4, WS_MODIFIERS_CAPACITY);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(modifiers[i].value,
                         strcmp(modifiers[i].name, "offset") ? !strcmp(modifiers[i].name, "nt") : -8);
}

static void builds_dual_issue(void **state)
{
    (void)state;
    const char *const text = "v_dual_mov_b32 v0, v1 :: v_dual_add_f32 v3, v2, v4";
    const ws_instruction dual = parse(gfx1201, text);
    ws_operand operands[WS_OPERANDS_CAPACITY];
    const size_t count = ws_operands(&dual, operands, WS_OPERANDS_CAPACITY);
    ws_instruction built;
    assert_int_equal(ws_build(gfx1201, "v_dual_mov_b32 :: v_dual_add_f32", operands, count, NULL, 0, &built, NULL),
                     WS_OK);
    assert_text(&built, text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_have_ids_and_modes),
        cmocka_unit_test(bytes_and_text_go_both_ways),
        cmocka_unit_test(printing_cuts_as_snprintf_does),
        cmocka_unit_test(exact_text_keeps_unused_bits),
        cmocka_unit_test(parse_errors_have_a_column),
        cmocka_unit_test(branches_have_classes_traits_and_targets),
        cmocka_unit_test(operands_are_structured),
        cmocka_unit_test(builds_without_text),
        cmocka_unit_test(modifiers_are_listed_set_or_not),
        cmocka_unit_test(builds_dual_issue),
        cmocka_unit_test(changes_keep_the_form_while_it_fits),
        cmocka_unit_test(a_refused_change_changes_nothing),
    };
    return cmocka_run_group_tests(tests, create_targets, free_targets);
}
