// Everything that points somewhere: branches, address sequences and relocations. Marks the labels that they need, and
// writes them as expressions.
//
// A sequence's literal counts from a label after its s_getpc_b64, where a compiler writes a fixed "+4" or "+12", so
// that instructions can be put into the sequence too.
#include "dis/source/parts.h"

#include "base/bytes.h"
#include "object/elf/relocation.h"

enum { BYTES_IN_A_JOB = 64 * 1024 };

const char *relocation_specifier(enum relocation_type type)
{
    static const char specifiers[RELOCATION_TYPE_COUNT][16] = {
        [RELOCATION_ABS32_LO] = "@abs32@lo",
        [RELOCATION_ABS32_HI] = "@abs32@hi",
        [RELOCATION_ABS64] = "@abs64",
        [RELOCATION_REL64] = "@rel64",
        [RELOCATION_GOTPCREL] = "@gotpcrel",
        [RELOCATION_GOTPCREL32_LO] = "@gotpcrel32@lo",
        [RELOCATION_GOTPCREL32_HI] = "@gotpcrel32@hi",
        [RELOCATION_REL32_LO] = "@rel32@lo",
        [RELOCATION_REL32_HI] = "@rel32@hi",
    };
    return specifiers[type][0] ? specifiers[type] : NULL;
}

int64_t *relocation_bias(const struct source *source, const struct object_section *section,
                         const struct object_relocation *relocation)
{
    return &source->sections[section->ordinal].biases[relocation - section_index(&source->code, section)->relocations];
}

// False for a relocation whose own symbol can be named, or that has none in a section of the source.
static bool relocation_anchor(const struct source *source, const struct object_section *section,
                              const struct object_relocation *relocation, struct anchor *out)
{
    const struct object_symbol *symbol = relocation->symbol;
    if (!symbol || source->names[symbol->ordinal].size || symbol->place != SYMBOL_IN_SECTION ||
        source->sections[symbol->section->ordinal].is_left_out)
        return false;
    const uint64_t offset =
        symbol->value + (uint64_t)relocation->addend - (uint64_t)*relocation_bias(source, section, relocation);
    *out = anchor_for(source, (struct place){symbol->section, offset <= symbol->section->size ? offset : 0},
                      ANCHOR_LINKED);
    return true;
}

bool can_name_target(const struct source *source, const struct object_section *section,
                     const struct object_relocation *relocation)
{
    struct anchor anchor;
    return relocation->symbol &&
           (source->names[relocation->symbol->ordinal].size || relocation_anchor(source, section, relocation, &anchor));
}

void append_relocation(struct buffer *out, const struct source *source, const struct object_section *section,
                       const struct object_relocation *relocation, const char *specifier, int64_t unsaid)
{
    const struct object_symbol *symbol = relocation->symbol;
    uint64_t addend = (uint64_t)relocation->addend - (uint64_t)unsaid;
    struct anchor anchor;
    if (relocation_anchor(source, section, relocation, &anchor)) {
        append_anchor(out, source, anchor);
        addend += symbol->value - anchor.place.offset;
    } else if (symbol && source->names[symbol->ordinal].size) {
        buffer_append_slice(out, source->names[symbol->ordinal]);
    } else {
        buffer_append_char(out, '0');
        specifier = "";
    }
    buffer_append_text(out, specifier);
    append_addend(out, (int64_t)addend);
}

static const struct object_relocation *literal_relocation(const struct source *source,
                                                          const struct pc_reference *reference)
{
    return relocation_at(&source->code, (struct place){reference->base.section, reference->literal.offset});
}

static bool is_function_start(const struct source *source, struct place place)
{
    const struct function *function = function_at(&source->code, place);
    return function && function->start == place.offset && function->symbol;
}

// A long branch is a difference of labels, as compilers write it. So is all that a relocatable object has resolved.
static bool is_difference(const struct source *source, const struct pc_reference *reference)
{
    return reference->place.section == reference->base.section &&
           (reference->literal.negated || !source->code.is_linked || !is_function_start(source, reference->place));
}

static struct anchor reference_anchor(const struct source *source, const struct pc_reference *reference)
{
    return anchor_for(source, reference->place, is_difference(source, reference) ? ANCHOR_LOCAL : ANCHOR_LINKED);
}

static bool has_relocation(const struct source *source, const struct pc_sequence *sequence)
{
    return sequence->literal_count &&
           relocation_at(&source->code, (struct place){sequence->base.section, sequence->literals[0].offset});
}

static bool counts_from_place(const struct object_relocation *relocation)
{
    return relocation_specifier(relocation->type) && relocation_kind(relocation->type)->formula != FORMULA_ABSOLUTE;
}

static const char *problem_with(const struct source *source, const struct pc_sequence *sequence, struct place place)
{
    if (!sequence->literal_count)
        return "the distance from the program counter is no literal, so it will not follow an edit";
    if (has_relocation(source, sequence))
        return NULL;
    if (!place.section || source->sections[place.section->ordinal].is_left_out)
        return "this address lies outside the code and the data, so it will not follow an edit";
    const struct function *function = function_at(&source->code, place);
    if (function && function_is_left_out(source, function))
        return "this address lies in a kernel that is left out";
    if (sequence->literals[0].negated && place.section != sequence->base.section)
        return "this address in another section is reached by a subtraction, so it will not follow an edit";
    return NULL;
}

size_t find_pc_references(const struct source *source, const struct target *target, const struct function *function,
                          uint64_t offset, const struct instruction *first, struct pc_reference out[MOST_PC_REFERENCES],
                          const char **problem)
{
    struct pc_sequence sequences[MOST_PC_SEQUENCES];
    const size_t sequence_count = find_pc_sequences(target, function, offset, first, sequences);
    *problem =
        sequence_count
            ? NULL
            : "no constant is added to this program counter, so what the code finds with it may not follow an edit";
    size_t count = 0;
    for (const struct pc_sequence *sequence = sequences; sequence < sequences + sequence_count; sequence++) {
        const struct place place = place_at_distance(&source->code, sequence->base, sequence->distance);
        const char *const own_problem = problem_with(source, sequence, place);
        const bool is_relocated = has_relocation(source, sequence);
        *problem = own_problem ? own_problem : *problem;
        for (size_t i = 0; i < COUNT_OF(sequence->literals) && i < sequence->literal_count && !own_problem; i++) {
            out[count] = (struct pc_reference){sequence->literals[i], sequence->base, place};
            const struct object_relocation *relocation = literal_relocation(source, &out[count]);
            if (relocation)
                out[count].place = (struct place){0};
            // Other relocations are written as they are, and so is a half that lacks the other's relocation.
            count += relocation ? counts_from_place(relocation) : !is_relocated;
        }
    }
    return count;
}

static void append_difference(struct buffer *out, const struct source *source, const struct pc_reference *reference)
{
    const struct pc_literal *literal = &reference->literal;
    const struct anchor anchor = reference_anchor(source, reference);
    const int64_t beyond = (int64_t)(reference->place.offset - anchor.place.offset);
    buffer_append_char(out, '(');
    if (literal->negated) {
        append_label(out, source, "pc_", reference->base);
        buffer_append_char(out, '-');
        append_anchor(out, source, anchor);
    } else {
        append_anchor(out, source, anchor);
        buffer_append_char(out, '-');
        append_label(out, source, "pc_", reference->base);
    }
    append_addend(out, (literal->negated ? -beyond : beyond) - (literal->part == PC_PART_HIGH ? 0 : literal->bias));
    buffer_append_text(out, literal->part == PC_PART_LOW    ? ")&0xffffffff"
                            : literal->part == PC_PART_HIGH ? ")>>32"
                                                            : ")");
    append_addend(out, literal->part == PC_PART_HIGH ? -literal->bias : 0);
}

// What the linker would have resolved to give this literal.
static void append_resolved(struct buffer *out, const struct source *source, const struct pc_reference *reference)
{
    static const uint8_t types[2][3] = {{RELOCATION_REL32_LO, RELOCATION_REL32_HI, RELOCATION_REL64},
                                        {RELOCATION_GOTPCREL32_LO, RELOCATION_GOTPCREL32_HI, RELOCATION_GOTPCREL}};
    const struct pc_literal *literal = &reference->literal;
    const bool through_got = reference->place.section == source->got;
    const char *const specifier = relocation_specifier(types[through_got][literal->part]);
    int64_t addend = (int64_t)(literal->offset - literal->instruction) - literal->bias;
    if (through_got) {
        append_relocation(out, source, source->got, relocation_at(&source->code, reference->place), specifier, 0);
    } else {
        const struct anchor anchor = reference_anchor(source, reference);
        append_anchor(out, source, anchor);
        buffer_append_text(out, specifier);
        addend += (int64_t)(reference->place.offset - anchor.place.offset);
    }
    append_addend(out, addend);
}

void append_pc_reference(struct buffer *out, const struct source *source, const struct pc_reference *reference)
{
    if (!reference->place.section) {
        const struct object_relocation *relocation = literal_relocation(source, reference);
        append_relocation(out, source, reference->base.section, relocation, relocation_specifier(relocation->type),
                          (int64_t)(reference->literal.instruction - reference->base.offset));
    } else if (is_difference(source, reference)) {
        append_difference(out, source, reference);
        return;
    } else {
        append_resolved(out, source, reference);
    }
    buffer_append_text(out, "+(.-");
    append_label(out, source, "pc_", reference->base);
    buffer_append_char(out, ')');
}

static void mark_branch(const struct source *source, struct place from, uint64_t to)
{
    mark_anchor(source, anchor_for(source, (struct place){from.section, to}, ANCHOR_LOCAL));
    const struct compiler_padding_row *padding = source->padding;
    atomic_uchar *loops = source->sections[from.section->ordinal].loops;
    if (loops && to < from.offset && to % (1U << padding->loop) == 0) {
        const bool is_short = from.offset - to > 1U << padding->loop && from.offset - to <= padding->loop_size;
        atomic_fetch_or_explicit(&loops[to >> padding->loop], LOOP_STARTS | (is_short ? LOOP_IS_SHORT : 0),
                                 memory_order_relaxed);
    }
}

static void mark_sequences(const struct source *source, const struct target *target, const struct function *function,
                           uint64_t offset, const struct instruction *first)
{
    struct pc_reference references[MOST_PC_REFERENCES];
    const char *problem;
    const size_t count = find_pc_references(source, target, function, offset, first, references, &problem);
    for (const struct pc_reference *reference = references; reference < references + count; reference++) {
        if (reference->place.section)
            mark_anchor(source, reference_anchor(source, reference));
        else
            *relocation_bias(source, function->section, literal_relocation(source, reference)) =
                (int64_t)(reference->literal.offset - reference->base.offset) - reference->literal.bias;
    }
}

// The second pass decodes the same instructions, and relies on every label that it names being marked here.
static void mark_function(const struct source *source, const struct function *function)
{
    struct target target;
    function_target(&source->code, function, &target);
    const struct object_section *section = function->section;
    const uint64_t code_end = gap_after(source, function).start;
    for (uint64_t at = function->start; at < function->limit;) {
        const uint64_t end = at < code_end ? code_end : function->limit;
        at += skip_to_address_use(&target, section->data + at, end - at);
        struct instruction instruction;
        int64_t distance;
        if (!decode_instruction(&target, section->data + at, end - at, &instruction)) {
            at += end - at < 4 ? end - at : 4;
            continue;
        }
        at += instruction.size;
        if (!form_uses_address(instruction.form))
            continue;
        if (starts_pc_sequence(&instruction))
            mark_sequences(source, &target, function, at - instruction.size, &instruction);
        if (instruction_branch_distance(&instruction, &distance) && at + (uint64_t)distance <= section->size &&
            !relocation_at(&source->code, (struct place){section, at - instruction.size}))
            mark_branch(source, (struct place){section, at}, at + (uint64_t)distance);
    }
}

struct marking {
    const struct source *source;
    VECTOR(size_t) job_ends; // Indices of functions.
};

static void mark_functions(void *context, size_t index, const struct job *job)
{
    (void)job;
    const struct marking *marking = context;
    const struct function *functions = marking->source->code.functions.items;
    for (size_t i = index ? marking->job_ends.items[index - 1] : 0; i < marking->job_ends.items[index]; i++)
        if (!functions[i].is_data && !function_is_left_out(marking->source, &functions[i]))
            mark_function(marking->source, &functions[i]);
}

bool frame_range(const struct source *source, const struct object_section *section,
                 const struct object_relocation *relocation, struct anchor range[2])
{
    if (relocation->type != RELOCATION_REL32 || !slice_is(section->name, ".eh_frame") ||
        section->size - relocation->offset < 8)
        return false;
    const struct place start = place_from_symbol(&source->code, relocation->symbol, relocation->addend);
    const struct function *function = function_at(&source->code, start);
    if (!function || function->is_data || function_is_left_out(source, function) || function->start != start.offset ||
        function->end - function->start != load32(section->data + relocation->offset + 4))
        return false;
    range[0] = anchor_for(source, start, ANCHOR_LOCAL);
    range[1] = (struct anchor){NULL, {start.section, function->end}};
    return range[0].place.offset == start.offset;
}

static void mark_relocations(const struct source *source, const struct object_section *section)
{
    for (size_t i = 0; i < section->relocations.count; i++) {
        const struct object_relocation *relocation = &section_index(&source->code, section)->relocations[i];
        struct anchor range[2];
        if (relocation_anchor(source, section, relocation, &range[0]))
            mark_anchor(source, range[0]);
        if (frame_range(source, section, relocation, range)) {
            mark_anchor(source, range[0]);
            mark_anchor(source, range[1]);
        }
    }
}

void mark_references(struct source *source, const struct job *job)
{
    const struct code_object *code = &source->code;
    struct marking marking = {.source = source};
    for (size_t i = 0, size = 0; i < code->functions.count; i++) {
        size += code->functions.items[i].limit - code->functions.items[i].start;
        if (size >= BYTES_IN_A_JOB || i + 1 == code->functions.count) {
            *VECTOR_PUSH(job->memory, marking.job_ends) = i + 1;
            size = 0;
        }
    }
    run_jobs(job, marking.job_ends.count, mark_functions, &marking);
    for (size_t i = 0; i < code->object.sections.count; i++) {
        const struct object_section *section = code->object.sections.items[i];
        if (source->sections[i].is_left_out)
            continue;
        mark_relocations(source, section);
        if (section->linked)
            mark_anchor(source, (struct anchor){NULL, {section->linked, 0}});
    }
}
