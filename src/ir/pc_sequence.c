#include "ir/pc_sequence.h"

#include "base/bytes.h"
#include "object/elf/relocation.h"

enum { LOOKAHEAD = 48, MOST_CONSTANTS = 4 };

// What is added: a number, and the literal that it comes from, if any.
struct term {
    int64_t value;
    bool has_literal;
    struct pc_literal literal;
};

struct constant {
    int home; // Its register.
    struct term term;
};

struct scanned {
    const struct instruction *instruction;
    uint64_t offset;
    struct operand operands[INSTRUCTION_MAX_OPERANDS];
    size_t operand_count;
};

struct scan {
    int pc; // The low register of the program counter's copy.
    bool low_is_live, high_is_live;
    bool awaits_high; // `sequence` has its low half.
    struct pc_sequence sequence;
    struct constant constants[MOST_CONSTANTS];
    size_t constant_count;
    struct pc_sequence *found;
    size_t found_count;
};

int scalar_register(const struct operand *operand)
{
    const bool scalar =
        operand->kind == OPERAND_SGPR || operand->kind == OPERAND_TTMP || operand->kind == OPERAND_SPECIAL;
    return scalar ? operand->kind << 8 | operand->index : NO_SCALAR_REGISTER;
}

static bool writes(const struct scanned *step, int wanted)
{
    for (size_t i = 0; i < step->operand_count; i++) {
        const int first = scalar_register(&step->operands[i]);
        if (step->operands[i].flags & OPERAND_WRITTEN && first != NO_SCALAR_REGISTER && wanted >= first &&
            wanted < first + step->operands[i].count)
            return true;
    }
    return false;
}

static bool has(const struct scanned *step, enum trait trait)
{
    return instruction_has_trait(step->instruction, trait);
}

static bool read_term(const struct scan *scan, const struct scanned *step, const struct operand *operand,
                      struct term *out)
{
    if (operand->kind == OPERAND_CONSTANT || operand->kind == OPERAND_LITERAL) {
        const uint64_t end = step->offset + step->instruction->size;
        *out = (struct term){.value = operand->count > 1 ? operand->value : sign_extend((uint64_t)operand->value, 32),
                             .has_literal = operand->kind == OPERAND_LITERAL,
                             .literal = {.instruction = step->offset, .offset = end - step->instruction->literal_size}};
        if (step->instruction->literal_size == 8)
            out->value = operand->value;
        return true;
    }
    for (size_t i = 0; i < scan->constant_count && operand->count == 1; i++) {
        if (scan->constants[i].home == scalar_register(operand)) {
            *out = scan->constants[i].term;
            return true;
        }
    }
    return false;
}

static void negate(struct term *term)
{
    term->value = (int64_t)-(uint64_t)term->value;
    term->literal.negated = !term->literal.negated;
}

// The value that a move, a sum with an inline constant, or an absolute value puts in a register.
static bool read_constant(const struct scan *scan, const struct scanned *step, struct term *out)
{
    const struct operand *sources = &step->operands[1];
    if (step->operand_count < 2 || step->operands[0].count != 1 || !read_term(scan, step, &sources[0], out))
        return false;
    if (has(step, TRAIT_ABSOLUTE) && out->value < 0)
        negate(out);
    if (!has(step, TRAIT_ADDS))
        return has(step, TRAIT_MOVES) || has(step, TRAIT_ABSOLUTE);
    struct term other;
    if (!read_term(scan, step, &sources[1], &other) || (other.has_literal && out->has_literal))
        return false;
    const int64_t sum = sign_extend((uint64_t)(out->value + other.value), 32);
    const int64_t extra = other.has_literal ? out->value : other.value;
    *out = other.has_literal ? other : *out;
    out->literal.bias += out->literal.negated ? -extra : extra;
    out->value = sum;
    return true;
}

static void track_constants(struct scan *scan, const struct scanned *step)
{
    struct term term;
    const bool is_constant = read_constant(scan, step, &term);
    for (size_t i = scan->constant_count; i-- > 0;)
        if (writes(step, scan->constants[i].home))
            scan->constants[i] = scan->constants[--scan->constant_count];
    if (is_constant && scan->constant_count < MOST_CONSTANTS)
        scan->constants[scan->constant_count++] = (struct constant){scalar_register(&step->operands[0]), term};
}

// True if the step adds a known term to the register, or subtracts one from it.
static bool read_sum(const struct scan *scan, const struct scanned *step, int wanted, bool subtracts, struct term *out)
{
    const struct operand *sources = &step->operands[1];
    if (scalar_register(&sources[0]) == wanted)
        return read_term(scan, step, &sources[1], out);
    return !subtracts && scalar_register(&sources[1]) == wanted && read_term(scan, step, &sources[0], out);
}

static void add_literal(struct pc_sequence *sequence, const struct term *term, enum pc_part part)
{
    if (!term->has_literal)
        return;
    sequence->literals[sequence->literal_count] = term->literal;
    sequence->literals[sequence->literal_count++].part = part;
}

static void complete(struct scan *scan)
{
    if (scan->found_count < MOST_PC_SEQUENCES)
        scan->found[scan->found_count++] = scan->sequence;
    scan->awaits_high = false;
}

static void take_low_half(struct scan *scan, const struct scanned *step)
{
    const bool subtracts = has(step, TRAIT_SUBTRACTS);
    struct term term;
    if (!(subtracts || has(step, TRAIT_ADDS)) || !read_sum(scan, step, scan->pc, subtracts, &term))
        return;
    if (subtracts)
        negate(&term);
    if (scan->awaits_high)
        complete(scan);
    const bool whole = step->operands[0].count == 2;
    scan->sequence = (struct pc_sequence){.base = scan->sequence.base,
                                          .distance = term.value,
                                          .end = step->offset + step->instruction->size,
                                          .result = scalar_register(&step->operands[0])};
    add_literal(&scan->sequence, &term, whole ? PC_PART_WHOLE : PC_PART_LOW);
    scan->awaits_high = true;
    if (whole)
        complete(scan);
}

static void take_high_half(struct scan *scan, const struct scanned *step)
{
    const bool subtracts = has(step, TRAIT_SUBTRACTS_BORROW);
    struct term term;
    if (!(subtracts || has(step, TRAIT_ADDS_CARRY)) || !read_sum(scan, step, scan->pc + 1, subtracts, &term))
        return;
    struct pc_sequence *sequence = &scan->sequence;
    const uint32_t low = (uint32_t)(subtracts ? -(uint64_t)sequence->distance : (uint64_t)sequence->distance);
    const uint64_t magnitude = (uint64_t)term.value << 32 | low;
    sequence->distance = (int64_t)(subtracts ? -magnitude : magnitude);
    sequence->end = step->offset + step->instruction->size;
    term.literal.negated ^= subtracts;
    if (sequence->literal_count)
        add_literal(sequence, &term, PC_PART_HIGH);
    complete(scan);
}

// Code extends or masks the 48-bit program counter's high half before it adds to it.
static bool adjusts_high_half(const struct scan *scan, const struct scanned *step)
{
    return step->operand_count >= 2 && scalar_register(&step->operands[0]) == scan->pc + 1 &&
           scalar_register(&step->operands[1]) == scan->pc + 1 && !has(step, TRAIT_ADDS_CARRY) &&
           !has(step, TRAIT_SUBTRACTS_BORROW);
}

// Returns false once no further sum can follow.
static bool take_step(struct scan *scan, const struct scanned *step)
{
    if (scan->low_is_live)
        take_low_half(scan, step);
    if (scan->awaits_high)
        take_high_half(scan, step);
    track_constants(scan, step);
    scan->low_is_live &= !writes(step, scan->pc);
    scan->high_is_live &= !writes(step, scan->pc + 1) || adjusts_high_half(scan, step);
    const bool leaves = has(step, TRAIT_ENDS_PROGRAM) || (has(step, TRAIT_JUMPS) && !has(step, TRAIT_CONDITIONAL));
    return !leaves && scan->high_is_live && (scan->low_is_live || scan->awaits_high);
}

size_t find_pc_sequences(const struct target *target, const struct function *function, uint64_t offset,
                         const struct instruction *first, struct pc_sequence out[MOST_PC_SEQUENCES])
{
    struct scanned step = {.instruction = first, .offset = offset};
    step.operand_count = instruction_operands(target, first, step.operands);
    offset += first->size;
    struct scan scan = {.pc = scalar_register(&step.operands[0]),
                        .low_is_live = true,
                        .high_is_live = true,
                        .sequence = {.base = {function->section, offset}, .end = offset, .result = NO_SCALAR_REGISTER},
                        .found = out};
    if (has(&step, TRAIT_ADDS_TO_PC)) {
        struct term term;
        if (!read_term(&scan, &step, &step.operands[0], &term))
            return 0;
        scan.sequence.distance = term.value;
        add_literal(&scan.sequence, &term, PC_PART_WHOLE);
        complete(&scan);
        return scan.found_count;
    }
    struct instruction instruction;
    for (unsigned count = 0; count < LOOKAHEAD; count++, offset += instruction.size) {
        if (!decode_instruction(target, function->section->data + offset, function->limit - offset, &instruction))
            break;
        step.instruction = &instruction;
        step.offset = offset;
        step.operand_count = instruction_operands(target, &instruction, step.operands);
        if (!take_step(&scan, &step))
            break;
    }
    // Code that knows that nothing carries may leave the high half alone.
    if (scan.awaits_high)
        complete(&scan);
    return scan.found_count;
}

static struct destination relocated(const struct code_object *code, const struct object_relocation *relocation,
                                    uint64_t bias)
{
    const bool through_got = relocation_kind(relocation->type)->formula == FORMULA_GOT;
    const int64_t distance = through_got ? 0 : (int64_t)((uint64_t)relocation->addend - bias);
    return (struct destination){place_from_symbol(code, relocation->symbol, distance), relocation->symbol, through_got};
}

struct destination pc_sequence_destination(const struct code_object *code, const struct pc_sequence *sequence)
{
    if (sequence->literal_count) {
        const struct pc_literal *literal = &sequence->literals[0];
        const struct object_relocation *relocation =
            relocation_at(code, (struct place){sequence->base.section, literal->offset});
        if (relocation)
            return relocated(code, relocation, literal->offset - sequence->base.offset - (uint64_t)literal->bias);
    }
    const struct place place = place_at_distance(code, sequence->base, sequence->distance);
    const struct object_relocation *entry =
        place.section && slice_is(place.section->name, ".got") ? relocation_at(code, place) : NULL;
    if (!entry)
        return (struct destination){.place = place};
    struct destination destination = relocated(code, entry, 0);
    destination.through_got = true;
    return destination;
}

bool branch_destination(const struct code_object *code, struct place place, const struct instruction *instruction,
                        struct destination *out)
{
    int64_t distance;
    if (!instruction_branch_distance(instruction, &distance))
        return false;
    const struct object_relocation *relocation = relocation_at(code, place);
    *out = relocation ? relocated(code, relocation, 0)
                      : (struct destination){.place = place_at_distance(code, place, instruction->size + distance)};
    return true;
}
