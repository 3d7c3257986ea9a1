// The IR of parsed instructions: their effects, registers that have no numbers yet, insertion, and the solver.
#include "ir/build.h"
#include "ir/solver.h"
#include "syntax/parse.h"
#include "unit.h"

struct fixture {
    struct memory *memory;
    struct target target;
    struct function function;
    struct ir_builder builder;
    struct ir_program program;
};

static struct fixture *start(struct memory *memory, const char *processor)
{
    struct fixture *fixture = MEMORY_NEW(memory, struct fixture);
    fixture->memory = memory;
    target_init(&fixture->target, processor_by_name(slice_of(processor)));
    fixture->function.wave64 = target_has(&fixture->target, FEATURE_WAVE64);
    ir_start(&fixture->builder, memory, &fixture->target, &fixture->program);
    ir_begin_function(&fixture->builder, &fixture->function);
    return fixture;
}

static struct instruction parsed(const struct fixture *fixture, const char *text)
{
    const char *cursor = padded_text(fixture->memory, text);
    struct parsed_instruction out;
    assert_true(parse_instruction(&fixture->target, &(struct parse_host){.lenient = true}, &cursor, &out));
    return out.instruction;
}

static struct ir_operand *add(struct fixture *fixture, const char *text)
{
    const struct instruction code = parsed(fixture, text);
    return ir_operands(&fixture->program, ir_append(&fixture->builder, &code, (struct place){0}));
}

static void a_write_is_whole_or_partial(struct memory *memory)
{
    const uint32_t kinds = ROLE(PARTIAL) | ROLE(KEPT) | ROLE(MASKED) | ROLE(SHIFTED) | ROLE(INDEXED) | HALVES;
    const uint32_t partial = ROLE(MASKED) | ROLE(PARTIAL);
    const struct {
        const char *processor, *text;
        uint32_t roles;
    } cases[] = {
        {"gfx900", "s_mov_b32 s1, s2", 0},
        {"gfx900", "s_cmov_b32 s1, s2", ROLE(PARTIAL) | ROLE(KEPT)},
        {"gfx900", "v_mov_b32 v1, v2", ROLE(MASKED)},
        {"gfx900", "v_writelane_b32 v1, s2, 3", ROLE(PARTIAL) | ROLE(KEPT)},
        {"gfx900", "v_mov_b32 v1, v2 row_shr:1", partial},
        {"gfx900", "v_mov_b32 v1, v2 row_shr:1 bound_ctrl:1", ROLE(MASKED)},
        {"gfx900", "v_mov_b32 v1, v2 row_shr:1 row_mask:3 bound_ctrl:1", partial},
        {"gfx900", "v_mov_b32 v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", partial | ROLE(SHIFTED)},
        {"gfx900", "v_mov_b32 v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", ROLE(MASKED) | ROLE(SHIFTED)},
        {"gfx900", "v_add_f16 v1, v2, v3", ROLE(MASKED)},
        {"gfx900", "v_fma_f16 v1, v2, v3, v4 op_sel:[0,0,0,1]", partial | ROLE(SHIFTED)},
        {"gfx900", "ds_read_u16_d16_hi v1, v2", partial | ROLE(KEPT) | ROLE(HIGH_HALF)},
        {"gfx1030", "v_add_f16 v1, v2, v3", partial},
        {"gfx1030", "v_movreld_b32 v1, v2", partial | ROLE(INDEXED)},
        {"gfx1100", "v_add_f16 v1.h, v2.l, v3.l", partial | ROLE(HIGH_HALF)},
        {"gfx942", "v_mfma_f32_4x4x4_16b_f16 v[0:3], v[4:5], v[6:7], 0", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct ir_operand *result = add(start(memory, cases[i].processor), cases[i].text);
        if (!has_roles(result, ROLE(WRITE)) || (result->roles & kinds) != cases[i].roles)
            fail_msg("%s has the roles 0x%x", cases[i].text, result->roles);
    }
}

static void an_operation_is_the_same_in_every_encoding(struct memory *memory)
{
    static const char *const texts[][2] = {
        {"gfx906", "v_fma_f32 v0, v1, v2, v0"},
        {"gfx906", "v_fmac_f32 v0, v1, v2"},
        {"gfx1201", "v_fmac_f32 v0, v1, v2 row_shr:1"},
        {"gfx1201", "v_dual_fmac_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v4"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct fixture *fixture = start(memory, texts[i][0]);
        add(fixture, texts[i][1]);
        const struct ir_instruction *instruction = fixture->program.instructions.items;
        assert_int_equal(instruction->operation, OPERATION_V_FMA_F32);
        for (unsigned source = 0; source < 3; source++)
            assert_int_equal(ir_source(&fixture->program, instruction, source)->registers.first, (source + 1) % 3);
        assert_null(ir_source(&fixture->program, instruction, 3));
    }
    struct fixture *fixture = start(memory, "gfx1201");
    assert_int_equal(add(fixture, "s_addk_co_i32 s0, 0xffff")[1].value, -1);
    assert_int_equal(fixture->program.instructions.items->operation, OPERATION_S_ADD_I32);
}

// Liveness of the named registers, a bit for each.
struct liveness {
    const struct ir_program *program;
    uint32_t at_start[8];
};

static void nothing_is_live(void *context, const struct ir_block *block, void *state)
{
    (void)context, (void)block;
    *(uint32_t *)state = 0;
}

static void run_backwards(void *context, const struct ir_block *block, void *state, bool is_final)
{
    struct liveness *liveness = context;
    uint32_t *live = state;
    for (uint32_t i = block->first + block->count; i-- > block->first;) {
        FOR_OPERANDS (liveness->program, &liveness->program->instructions.items[i], operand) {
            const uint32_t bit =
                operand->registers.first < FIRST_NAMED ? 0 : 1U << (operand->registers.first - FIRST_NAMED);
            *live = uses_value(operand) ? *live | bit : writes_whole(operand) ? *live & ~bit : *live;
        }
    }
    if (is_final)
        liveness->at_start[block - liveness->program->blocks.items] = *live;
}

static bool add_up(void *context, void *into, const void *other, bool closes_loop)
{
    (void)context, (void)closes_loop;
    const uint32_t old = *(uint32_t *)into;
    return (*(uint32_t *)into |= *(const uint32_t *)other) != old;
}

static void named_registers_are_followed_backwards_round_a_loop(struct memory *memory)
{
    struct fixture *fixture = start(memory, "gfx900");
    struct ir_program *program = &fixture->program;
    struct span names[3];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = ir_name_registers(program, 1);
    add(fixture, "s_mov_b32 s0, 0")->registers = names[0];
    add(fixture, "s_cmp_eq_u32 s0, 0")->registers = names[0];
    add(fixture, "s_cbranch_scc1 0");
    add(fixture, "s_mov_b32 s0, 1")->registers = names[1];
    add(fixture, "s_cmov_b32 s0, 1")->registers = names[2];
    add(fixture, "s_branch 0");
    struct ir_operand *last = add(fixture, "s_cmp_eq_u32 s0, s0");
    last[0].registers = names[1];
    last[1].registers = names[2];
    add(fixture, "s_endpgm");
    ir_add_jump(program, (struct ir_jump){5, 1});
    ir_add_jump(program, (struct ir_jump){2, 6});
    ir_link(program);

    struct liveness liveness = {program};
    ir_solve(&(struct ir_problem){.program = program,
                                  .context = &liveness,
                                  .state_size = sizeof(uint32_t),
                                  .is_backward = true,
                                  .enter = nothing_is_live,
                                  .run_block = run_backwards,
                                  .join = add_up});
    assert_int_equal(program->blocks.count, 4);
    assert_memory_equal(liveness.at_start, ((uint32_t[]){6, 7, 5, 6}), 4 * sizeof(uint32_t));
    assert_int_equal(ir_name_registers(program, FIRST_SPARE).count, 0);
}

static void an_insertion_keeps_the_jumps_and_changes_the_banks(struct memory *memory)
{
    struct fixture *fixture = start(memory, "gfx1250");
    struct ir_program *program = &fixture->program;
    add(fixture, "s_cbranch_scc0 0");
    add(fixture, "s_endpgm");
    add(fixture, "v_mov_b32 v1, v2");
    add(fixture, "s_endpgm");
    ir_add_jump(program, (struct ir_jump){0, 2});
    ir_link(program);

    const struct instruction nop = parsed(fixture, "s_nop 0");
    const struct ir_insertion insertions[] = {{0, nop}, {2, parsed(fixture, "s_set_vgpr_msb 0x81")}, {2, nop}};
    ir_insert(&fixture->builder, insertions, COUNT_OF(insertions));
    const enum operation expected[] = {OPERATION_S_NOP,          OPERATION_S_CBRANCH_SCC0, OPERATION_S_ENDPGM,
                                       OPERATION_S_SET_VGPR_MSB, OPERATION_S_NOP,          OPERATION_V_MOV_B32,
                                       OPERATION_S_ENDPGM};
    assert_int_equal(program->instructions.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(program->instructions.items[i].operation, expected[i]);
    assert_int_equal(program->jumps.items->from, 1);
    assert_int_equal(program->jumps.items->to, 3);
    assert_int_equal(program->blocks.count, 3);
    const struct ir_operand *moved = ir_operands(program, &program->instructions.items[5]);
    assert_int_equal(moved[0].registers.first, 513);
    assert_int_equal(moved[1].registers.first, 258);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MEMORY_TEST(a_write_is_whole_or_partial),
        MEMORY_TEST(an_operation_is_the_same_in_every_encoding),
        MEMORY_TEST(named_registers_are_followed_backwards_round_a_loop),
        MEMORY_TEST(an_insertion_keeps_the_jumps_and_changes_the_banks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
