// Any bytes as machine code. Their text must assemble to the same bytes.
#include "codec/unused_sources.h"
#include "dis/source/source.h"
#include "harness.h"
#include "wavesmith.h"

enum { WAVE64 = 1, LLVM_SYNTAX = 2, OTHER_16BIT_SYNTAX = 4 };

static void round_trip_all(struct trial *trial)
{
    const struct source_options options = {.target = &trial->target, .llvm_syntax = trial->choices & LLVM_SYNTAX};
    if (!disassemble_bytes(&trial->job, trial->data, &options))
        break_promise(trial, "any bytes can be disassembled");
    // LLVM's syntax cannot state the convention for unused sources, so the user gives it.
    struct target target = trial->target;
    struct unused_sources seen = {0};
    count_unused_sources(&target, trial->data.data, trial->data.size, &seen);
    target_set_feature(&target, FEATURE_ZERO_UNUSED_SOURCES, options.llvm_syntax && seen.zeroed > seen.filled);
    const struct build_options build = {OUTPUT_RAW, short_assembly(&target)};
    const struct slice again = build_one(trial, take_output(trial), &build);
    if (!again.data || !slice_equal(again, trial->data))
        break_promise(trial, "disassembly assembles to the same bytes");
}

static void round_trip_one(struct trial *trial, const ws_target *target, const ws_instruction *instruction)
{
    char text[WS_TEXT_CAPACITY];
    char bytes[2][WS_BYTES_CAPACITY];
    ws_instruction parsed;
    ws_print(instruction, WS_SYNTAX_LLVM, text, sizeof text);
    const size_t length = ws_print(instruction, WS_SYNTAX_EXACT, text, sizeof text);
    const size_t size = ws_encode(instruction, bytes[0], WS_BYTES_CAPACITY);
    if (*text != '.' &&
        (ws_parse(target, text, length, &parsed, NULL) != WS_OK ||
         ws_encode(&parsed, bytes[1], WS_BYTES_CAPACITY) != size || memcmp(bytes[0], bytes[1], size) != 0))
        break_promise(trial, "ws_parse() reads the exact text of ws_print() as the same bytes");
}

static void rebuild(struct trial *trial, const ws_target *target, ws_instruction *instruction)
{
    ws_operand operands[WS_OPERANDS_CAPACITY];
    ws_named_value modifiers[WS_MODIFIERS_CAPACITY];
    const size_t operand_count = ws_operands(instruction, operands, WS_OPERANDS_CAPACITY);
    const size_t modifier_count = ws_modifiers(instruction, modifiers, WS_MODIFIERS_CAPACITY);
    if (operand_count > WS_OPERANDS_CAPACITY || modifier_count > WS_MODIFIERS_CAPACITY)
        break_promise(trial, "the capacities in wavesmith.h hold any instruction");
    ws_instruction built;
    ws_error error;
    ws_build(target, ws_mnemonic(instruction), operands, operand_count, modifiers, modifier_count, &built, &error);
    if (operand_count)
        ws_set_operand(instruction, trial->choices % operand_count, &operands[trial->data.size % operand_count],
                       &error);
    if (modifier_count)
        ws_set_modifier(instruction, modifiers[trial->data.size % modifier_count].name, trial->choices, &error);
}

void fuzz(struct trial *trial)
{
    char id[TARGET_ID_CAPACITY];
    const char *const attributes = trial->choices & WAVE64 ? "+wavefrontsize64" : "";
    ws_target *target;
    if (ws_target_create(target_id(&trial->target, id), attributes, &target, NULL) != WS_OK)
        return;
    target_apply_attributes(&trial->target, slice_of(attributes), &(struct target_error){0});
    if (trial->choices & OTHER_16BIT_SYNTAX)
        target_apply_attributes(&trial->target,
                                slice_of(target_has(&trial->target, FEATURE_TRUE16) ? "-real-true16" : "+real-true16"),
                                &(struct target_error){0});
    round_trip_all(trial);

    ws_instruction instruction;
    if (ws_decode(target, trial->data.data, trial->data.size, &instruction)) {
        round_trip_one(trial, target, &instruction);
        rebuild(trial, target, &instruction);
    }
    ws_target_free(target);
}
