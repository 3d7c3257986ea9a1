// The instructions of a function, with labels and symbols in place of distances.
#include "dis/source/parts.h"

#include "base/bytes.h"
#include "dis/hex.h"
#include "object/elf/relocation.h"
#include "syntax/fast/print_cache.h"
#include "syntax/llvm_gaps.h"
#include "syntax/print.h"

// Sequences may be interleaved, so several can wait for their literals at once.
enum { MOST_WAITING = 8 * MOST_PC_REFERENCES, LINE_CAPACITY = PRINT_CAPACITY + 128, PLAIN_RUN_SIZE = 4096 };

enum { HANGING_BRANCH_DISTANCE = 4 * 0x3f };

struct code_writer {
    struct writer writer;
    const struct function *function;
    uint64_t preloaded_entry;
    struct target target;
    struct print_cache *print_cache;
    enum exact_syntax syntax;
    struct buffer operand; // What stands in place of the next instruction's branch target or literal.
    struct pc_reference waiting[MOST_WAITING];
    size_t waiting_count;
};

static char *put_words(char *out, const char *bytes, size_t size)
{
    out = PUT_TEXT(out, "\t.long ");
    for (size_t i = 0; i < size; i += 4)
        out = put_hex8(i ? PUT_TEXT(out, ", 0x") : PUT_TEXT(out, "0x"), load32(bytes + i), LOWER_CASE);
    return out;
}

// Returns false, and writes nothing, if no text gives the instruction's bytes.
static inline bool write_text(struct code_writer *code, const struct instruction *instruction, struct slice operand)
{
    char *p = buffer_reserve(code->writer.out, LINE_CAPACITY + PRINT_SYMBOL_USES * operand.size);
    p = print_instruction_exact(&code->target, instruction, operand, code->syntax, PUT_TEXT(p, "\t"));
    if (p)
        buffer_commit(code->writer.out, PUT_TEXT(p, "\n"));
    return p;
}

static void write_as_data(struct code_writer *code, const struct instruction *instruction)
{
    char *p =
        put_words(buffer_reserve(code->writer.out, LINE_CAPACITY), (const char *)instruction->words, instruction->size);
    p = print_instruction(&code->target, instruction, (struct slice){0}, PUT_TEXT(p, " ; "));
    buffer_commit(code->writer.out, PUT_TEXT(p, "\n"));
}

static void write_no_instruction(struct code_writer *code, uint64_t at, uint64_t end)
{
    struct writer *writer = &code->writer;
    if (writer->next_mark < end || end - at < 4) {
        write_data(writer, at, end);
        return;
    }
    char *const p = put_words(buffer_reserve(writer->out, LINE_CAPACITY), writer->section->data + at, 4);
    buffer_commit(writer->out, PUT_TEXT(p, "\n"));
}

static bool take_waiting(struct code_writer *code, uint64_t at, struct pc_reference *out)
{
    bool found = false;
    for (size_t i = code->waiting_count; i-- > 0;) {
        if (code->waiting[i].literal.instruction > at)
            continue;
        if (code->waiting[i].literal.instruction == at) {
            *out = code->waiting[i];
            found = true;
        }
        code->waiting[i] = code->waiting[--code->waiting_count];
    }
    return found;
}

// Returns whether a label has to follow the instruction.
static bool start_sequences(struct code_writer *code, uint64_t at, const struct instruction *instruction)
{
    const char *problem = "too many address sequences overlap here, so this one will not follow an edit";
    size_t count = 0;
    if (code->waiting_count + MOST_PC_REFERENCES <= MOST_WAITING)
        count = find_pc_references(code->writer.source, &code->target, code->function, at, instruction,
                                   code->waiting + code->waiting_count, &problem);
    code->waiting_count += count;
    if (problem)
        warn_at(&code->writer, at, problem);
    return count;
}

// The instruction's one relocation, if an operand can say it.
static const struct object_relocation *operand_relocation(const struct writer *writer, uint64_t at,
                                                          const struct instruction *instruction, bool is_branch)
{
    const uint64_t end = at + instruction->size;
    const struct object_relocation *relocation = peek_relocation(writer, end);
    struct writer after = *writer;
    after.next_relocation++;
    if (!relocation || !relocation->symbol || peek_relocation(&after, end))
        return NULL;
    if (is_branch)
        return relocation->type == RELOCATION_REL16 && relocation->offset == at ? relocation : NULL;
    const bool fills_literal = relocation->offset == end - instruction->literal_size &&
                               relocation_kind(relocation->type)->size <= instruction->literal_size;
    return fills_literal && relocation_specifier(relocation->type) && field_is_blank(writer, relocation) ? relocation
                                                                                                         : NULL;
}

static void choose_operand(struct code_writer *code, uint64_t at, const struct instruction *instruction)
{
    struct writer *writer = &code->writer;
    const struct source *source = writer->source;
    int64_t distance;
    const bool is_branch = instruction_branch_distance(instruction, &distance);
    const struct object_relocation *relocation = operand_relocation(writer, at, instruction, is_branch);
    struct pc_reference reference;
    const bool in_sequence = take_waiting(code, at, &reference);
    code->operand.size = 0;
    if (!relocation && peek_relocation(writer, at + instruction->size))
        return;
    if (in_sequence) {
        append_pc_reference(&code->operand, source, &reference);
    } else if (relocation) {
        append_relocation(&code->operand, source, writer->section, relocation,
                          is_branch ? "" : relocation_specifier(relocation->type), 0);
    } else if (is_branch) {
        const struct place target = {writer->section, at + instruction->size + (uint64_t)distance};
        if (target.offset > writer->section->size) {
            warn_at(writer, at, "this branch leaves its section, so it will not follow an edit");
            return;
        }
        // Given a label, the assembler would mend this branch with an s_nop.
        if (distance == HANGING_BRANCH_DISTANCE && target_has(&code->target, FEATURE_BRANCH_OFFSET_3F_BUG)) {
            warn_at(
                writer, at,
                "a branch of this distance can hang this processor; it stays a number, and will not follow an edit");
            return;
        }
        const struct anchor anchor = anchor_for(source, target, ANCHOR_LOCAL);
        append_anchor(&code->operand, source, anchor);
        append_addend(&code->operand, (int64_t)(target.offset - anchor.place.offset));
    }
}

// The slow path, for an instruction with a mark on it or an address in it.
static void write_with_references(struct code_writer *code, uint64_t at, const struct instruction *instruction)
{
    struct writer *writer = &code->writer;
    const uint64_t end = at + instruction->size;
    if (writer->next_mark < end)
        write_marks(writer, at, instruction->size);
    const bool needs_label = starts_pc_sequence(instruction) && start_sequences(code, at, instruction);
    choose_operand(code, at, instruction);
    const bool is_relocated = peek_relocation(writer, end);
    if (code->operand.size && write_text(code, instruction, buffer_slice(&code->operand))) {
        if (is_relocated)
            take_relocation(writer);
    } else {
        if (code->operand.size && !is_relocated)
            warn_at(writer, at, "this instruction is written as data, so its address will not follow an edit");
        write_relocation_directives(writer, at, end);
        if (!write_text(code, instruction, (struct slice){0}))
            write_as_data(code, instruction);
    }
    if (needs_label) {
        append_label(writer->out, writer->source, "pc_", (struct place){writer->section, end});
        buffer_append_text(writer->out, ": ; keep this label right after the instruction above\n");
    }
}

static uint64_t write_any_alignment(struct code_writer *code, uint64_t at, uint64_t end)
{
    if (at == code->function->start)
        return at;
    if (at < code->preloaded_entry && code->preloaded_entry < end)
        return write_entry_alignment(&code->writer, at, code->preloaded_entry);
    return write_loop_alignment(&code->writer, at, end);
}

// The fast path. Returns where it stopped: before the next mark, an s_nop that may be padding, and any use of an
// address.
static uint64_t write_plain_lines(const struct code_writer *code, uint64_t at, uint64_t end)
{
    const struct writer *writer = &code->writer;
    struct print_cache *const print_cache = code->print_cache;
    const char *const bytes = writer->section->data;
    const uint64_t stop = writer->next_mark < end ? writer->next_mark : end;
    const uint32_t nop = writer->source->nop;
    const bool is_for_llvm = code->syntax == EXACT_LLVM;
    char *out = buffer_reserve(writer->out, PLAIN_RUN_SIZE + LINE_CAPACITY);
    const char *const full = out + PLAIN_RUN_SIZE;
    while (out < full && at < stop && writer->section->size - at >= INSTRUCTION_MAX_SIZE && load32(bytes + at) != nop) {
        char *const text_end = print_cached(print_cache, bytes + at, PUT_TEXT(out, "\t"));
        if (RARELY(!text_end || at + print_cache->instruction.size > stop) ||
            (is_for_llvm && is_in_llvm_gap(&code->target, &print_cache->instruction)))
            break;
        out = PUT_TEXT(text_end, "\n");
        at += print_cache->instruction.size;
    }
    buffer_commit(writer->out, out);
    return at;
}

static void write_instructions(struct code_writer *code, uint64_t at, uint64_t end)
{
    struct writer *writer = &code->writer;
    const char *const bytes = writer->section->data;
    const uint32_t nop = writer->source->nop;
    while (at < end && !writer->job->out->failed) {
        if (!code->waiting_count)
            at = write_plain_lines(code, at, end);
        if (at == end)
            break;
        if (at == writer->next_mark || (end - at >= 4 && load32(bytes + at) == nop))
            at = write_any_alignment(code, at, end);
        struct instruction instruction;
        if (!decode_instruction(&code->target, bytes + at, end - at, &instruction)) {
            const uint64_t next = end - at < 4 ? end : at + 4;
            write_no_instruction(code, at, next);
            at = next;
        } else {
            if (writer->next_mark < at + instruction.size || code->waiting_count || form_uses_address(instruction.form))
                write_with_references(code, at, &instruction);
            else if (!write_text(code, &instruction, (struct slice){0}))
                write_as_data(code, &instruction);
            at += instruction.size;
        }
        stream_flush_if_full(writer->job->out);
    }
}

bool function_is_left_out(const struct source *source, const struct function *function)
{
    const bool is_version2_descriptor = function->is_data && function->symbol->type == SYMBOL_TYPE_HSA_KERNEL &&
                                        function->limit < function->section->size;
    const struct kernel *kernel = function[is_version2_descriptor].kernel;
    return source->sections[function->section->ordinal].is_left_out ||
           (kernel && source->kernel_is_left_out[kernel - source->code.kernels.items]);
}

static void write_wave_size(struct buffer *out, const struct source *source, bool wave64)
{
    buffer_printf(out,
                  source->options->llvm_syntax ? "\t; From here on, LLVM needs -mattr=+wavefrontsize%d.\n"
                                               : "\t.wavesmith_attributes \"+wavefrontsize%d\"\n",
                  wave64 ? 64 : 32);
}

// The padding after a function is written in two parts: the code's end with this one, the alignment with the next.
static void write_gap(struct code_writer *code, struct gap gap)
{
    struct writer *writer = &code->writer;
    const uint64_t limit = code->function->limit;
    if (!gap.is_padding || peek_relocation(writer, limit) || mark_after(writer, gap.start) < limit) {
        write_instructions(code, gap.start, limit);
        return;
    }
    if (gap.start < limit)
        write_marks(writer, gap.start, 1);
    if (gap.has_code_end)
        write_code_end(writer->out, writer->source);
}

void write_function(const struct source *source, const struct job *job, const struct function *function,
                    struct print_cache *print_cache)
{
    struct code_writer code;
    code.function = function;
    code.preloaded_entry = preloaded_entry(source, function);
    code.syntax = source->options->llvm_syntax ? EXACT_LLVM : EXACT_WAVESMITH;
    code.operand = (struct buffer){.memory = job->memory};
    code.waiting_count = 0;
    function_target(&source->code, function, &code.target);
    code.print_cache = print_cache;
    print_cache_set_target(print_cache, &code.target);
    struct writer *writer = &code.writer;
    writer_start(writer, source, job, (struct place){function->section, function->start}, function->limit);

    const bool goes_on_from_descriptor = function->kernel && function->kernel->is_version2;
    if (function->start && !goes_on_from_descriptor) {
        buffer_append_char(writer->out, '\n');
        write_alignment(writer->out, source, gap_after(source, function - 1));
    }
    if (source->wave_size_changes[function - source->code.functions.items])
        write_wave_size(writer->out, source, function->wave64);
    if (function->is_data) {
        write_data(writer, function->start, function->limit);
    } else {
        const struct gap gap = gap_after(source, function);
        write_instructions(&code, function->start, gap.start);
        write_gap(&code, gap);
    }
    write_sizes(writer, function->limit);
    if (function->limit == function->section->size)
        write_marks(writer, function->limit, 1);
    buffer_free(&code.operand);
}
