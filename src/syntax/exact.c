// Text that assembles to exactly the bytes that it came from.
//
// Unless the instruction is plain (see plain.c), a text is taken only after it has been parsed back to the same bytes.
// LLVM's text is tried first, then an explicit one, and last either of them with a suffix that flips the bits that no
// text shows.
#include "syntax/fast/plain.h"
#include "syntax/llvm_gaps.h"
#include "syntax/notations.h"
#include "syntax/print.h"
#include "syntax/statement.h"

static bool same_bytes(const struct instruction *a, const struct instruction *b)
{
    return a->size == b->size && memcmp(a->words, b->words, INSTRUCTION_MAX_SIZE) == 0;
}

// Whether two instructions differ only in bits that even the explicit text does not show.
static bool say_the_same(const struct target *target, const struct instruction *a, const struct instruction *b)
{
    // The assembler may have chosen the other 16-bit syntax, so both are decoded afresh.
    struct instruction decoded[2];
    char texts[2][PRINT_CAPACITY];
    struct slice printed[2];
    for (size_t i = 0; i < 2; i++) {
        if (!decode_instruction(target, (i ? b : a)->words, (i ? b : a)->size, &decoded[i]) ||
            decoded[i].size != a->size)
            return false;
        printed[i] = slice_between(texts[i], print_whole(&(struct printer){target, &decoded[i], {0}, true}, texts[i]));
    }
    return slice_equal(printed[0], printed[1]);
}

bool parse_flip(struct statement *statement)
{
    struct parser *parser = &statement->parser;
    const char *where = parser->p;
    struct instruction *instruction = &statement->out->instruction;
    struct instruction flipped = *instruction;
    if (!accept_call(parser, "flip", ':'))
        return parse_error(parser, where, "only a v_dual instruction has a second half");
    if (!expect_char(parser, '['))
        return false;
    size_t count = 0;
    do {
        int64_t bits;
        if (4 * count == instruction->size)
            return parse_error(parser, parser->p, "the instruction has only %zu word%s", count, count == 1 ? "" : "s");
        if (!parse_bounded(parser, "a word", 0, UINT32_MAX, &bits))
            return false;
        flipped.words[count++] ^= (uint32_t)bits;
    } while (accept_char(parser, ','));
    if (!expect_char(parser, ']'))
        return false;
    if (!at_statement_end(parser->p))
        return parse_error(parser, parser->p, "flip goes last");
    struct target either = *parser->target;
    if (instruction->form->flags & FORM_TRUE16)
        target_set_feature(&either, FEATURE_TRUE16, true);
    if (!say_the_same(&either, instruction, &flipped))
        return parse_error(
            parser, where,
            "flip would change what the instruction says; it is only for bits that the text does not show");
    *instruction = flipped;
    statement->out->beyond_llvm = true;
    return true;
}

static char *print_flip(const struct instruction *plain, const struct instruction *wanted, char *out)
{
    size_t count = wanted->size / 4U;
    while (plain->words[count - 1] == wanted->words[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        out = put_hex(put_text(out, i ? "," : " flip:["), plain->words[i] ^ wanted->words[i]);
    return put_text(out, "]");
}

// Prints, and parses the text back. Returns the text's end, or NULL if it does not assemble.
static char *print_and_parse(const struct printer *printer, enum exact_syntax syntax, char *out,
                             struct parsed_instruction *parsed)
{
    const struct parse_host host = {.lenient = syntax == EXACT_WAVESMITH};
    char *end = print_whole(printer, out);
    memset(end, 0, SCAN_PADDING + 1);
    const char *cursor = out;
    return parse_instruction(printer->target, &host, &cursor, parsed) &&
                   (syntax == EXACT_WAVESMITH || !parsed->beyond_llvm)
               ? end
               : NULL;
}

static bool takes_symbol(const struct instruction *instruction, enum exact_syntax syntax)
{
    const struct layout *layout = form_layout(instruction->form);
    size_t uses = 0;
    for (size_t i = 0; i < layout->operand_count; i++) {
        const struct slot *slot = layout_slot(layout, i);
        const unsigned code = slot->notation == NOTATION_REGISTER ? get_code(instruction, slot) : 0;
        const bool is_literal = instruction->literal_size && (code == LITERAL_CODE || code == LITERAL64_CODE);
        if (slot->notation == NOTATION_LITERAL ||
            (is_literal &&
             (!(slot->accepts & CLASS(SYMBOL)) || is_64bit_kind(slot_constants(slot)) != (code == LITERAL64_CODE))))
            return false;
        uses += is_literal || slot->notation == NOTATION_BRANCH ||
                (syntax == EXACT_WAVESMITH && is_prefetch_offset(instruction->form, slot));
    }
    return uses == 1;
}

__attribute__((noinline)) static char *print_proven(const struct target *target, const struct instruction *instruction,
                                                    struct slice symbol, enum exact_syntax syntax, char *out)
{
    // LLVM prints fewer address registers than some old image instructions read.
    struct instruction widened = *instruction;
    const struct slot *address = find_slot(form_layout(instruction->form), FIELD_VADDR);
    if (address && address->notation == NOTATION_ADDRESS_LIST && !widened.address_count)
        widened.address_count = (uint8_t)least_address_count(target, instruction, address);
    struct printer printer = {.target = target, .instruction = &widened};
    struct parsed_instruction parsed;
    for (int attempt = 0; attempt < (syntax == EXACT_WAVESMITH ? 4 : 2); attempt++) {
        const bool may_flip = attempt >= 2;
        printer.is_explicit = attempt % 2;
        char *end = print_and_parse(&printer, syntax, out, &parsed);
        if (!end || !(may_flip ? say_the_same(target, instruction, &parsed.instruction)
                               : same_bytes(instruction, &parsed.instruction)))
            continue;
        printer.symbol = symbol;
        end = symbol.size ? print_whole(&printer, out) : end;
        return may_flip ? print_flip(&parsed.instruction, instruction, end) : end;
    }
    return NULL;
}

char *print_instruction_exact(const struct target *target, const struct instruction *instruction, struct slice symbol,
                              enum exact_syntax syntax, char *out)
{
    if ((symbol.size && !takes_symbol(instruction, syntax)) ||
        (syntax == EXACT_LLVM && is_in_llvm_gap(target, instruction)))
        return NULL;
    return is_plainly_exact(target, instruction) ? print_instruction(target, instruction, symbol, out)
                                                 : print_proven(target, instruction, symbol, syntax, out);
}
