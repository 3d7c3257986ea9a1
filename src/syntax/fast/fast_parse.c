#include "syntax/fast/fast_parse.h"

#include "codec/recheck.h"
#include "syntax/fast/plain_register.h"
#include "syntax/statement.h"

const char *skip_separator(const char *p)
{
    p = skip_blanks(p);
    if (*p == ',')
        return at_statement_end(p = skip_blanks(p + 1)) ? NULL : p;
    return at_statement_end(p) || char_is(*p, CHAR_NAME_START) || load16(p) == load16("::") ? p : NULL;
}

static const struct progress given_up = {0};

static struct progress misfit(const struct template_step *step)
{
    return (struct progress){NULL, step->misfits ? MISFIT : 0};
}

// No register or modifier starts with a capital letter.
static const char *read_number(const struct parse_cache *cache, const char *p, int64_t *value)
{
    struct parser parser = {cache->target, &silent_host, p};
    if (accept_plain_integer(&parser, EXPRESSION_WHOLE, value) &&
        (*parser.p == ',' || *parser.p == '\n' || skip_separator(parser.p)))
        return parser.p;
    const bool is_expression = char_is(*p, CHAR_DIGIT) || *p == '(' || (*p >= 'A' && *p <= 'Z');
    return is_expression ? cache->compute(cache->host->context, p, value) : NULL;
}

static bool put_constant(const struct target *target, const struct slot *slot, const struct template_step *step,
                         int64_t value, struct instruction *instruction)
{
    const bool is_own_literal = slot->notation == NOTATION_LITERAL;
    struct constant constant;
    if (!make_constant(target, slot, (struct number){.bits = value}, 0, &constant) ||
        constant.is_cut + constant.doubt + constant.beyond_llvm + constant.needs_op_sel ||
        !(is_own_literal || meaning_fits(constant.code, step)))
        return false;
    if (!is_own_literal)
        put_meaning(constant.code, step, instruction);
    if (!constant.literal_size)
        return true;
    if (constant.literal_size != 4 || instruction->literal_size || !(is_own_literal || slot->accepts & CLASS(LITERAL)))
        return false;
    instruction->words[instruction->size / 4] = (uint32_t)constant.literal;
    instruction->literal_size = 4;
    instruction->size += 4;
    return true;
}

static bool put_immediate(const struct slot *slot, int64_t value, struct instruction *instruction)
{
    int64_t least;
    int64_t most;
    slot_range(slot, &least, &most);
    put_value(instruction, slot, (uint64_t)value);
    return value >= least && value <= most && !(slot->flags & SLOT_STEP) && !has_unheeded_bits(slot, value);
}

static bool is_plain_number(enum notation notation)
{
    return notation == NOTATION_UNSIGNED || notation == NOTATION_SIGNED || notation == NOTATION_HEX ||
           notation == NOTATION_SIGNED_HEX || notation == NOTATION_SMALL;
}

// Up to the next closing parenthesis, and with it: the parse cache finds out whether that is a part. More than
// LONGEST_LONG_WORD if there is none near.
static struct slice scan_wait_part(const char *p)
{
    const uint64_t closers = match_bits(load_bytes16(p) == ')') | match_bits(load_bytes16(p + 16) == ')') << 16;
    return (struct slice){p, (size_t)__builtin_ctzll(closers | UINT64_C(1) << 32) + 1};
}

// It takes only the separators that compilers write.
static struct progress put_wait(struct parse_cache *cache, const struct slot *slot, const char *p,
                                struct instruction *instruction)
{
    for (unsigned seen = 0, bits = 0;;) {
        const struct slice word = scan_wait_part(p);
        const struct wait_part *part = find_wait_part(cache, slot->notation, word);
        if (!part || seen & part->mask)
            return given_up;
        seen |= part->mask;
        bits |= part->bits;
        if (at_statement_end(p = skip_blanks(p + word.size)))
            return put_immediate(slot, bits | (part->idle & ~seen), instruction) ? (struct progress){p} : given_up;
        if (slot->notation != NOTATION_DELAY)
            continue;
        if (*p != '|')
            return given_up;
        p = skip_blanks(p + 1);
    }
}

// A name alone that can be nothing but a symbol: no numbered register has a '_'. To read it twice does no harm.
static struct progress put_label(const struct parse_host *host, const char *p, struct parsed_instruction *out)
{
    const char *end = skip_name(p);
    const char *cursor = p;
    struct expression_value value;
    const bool is_symbol = *p == '.' ? p[1] == 'L'
                                     : char_is(*p, CHAR_NAME_START) && memchr(p, '_', (size_t)(end - p)) &&
                                           !find_word(slice_between(p, end));
    if (!is_symbol || !at_statement_end(skip_blanks(end)) ||
        !host->expression(host->context, &cursor, EXPRESSION_PRIMARY, &value) || !value.deferred)
        return given_up;
    out->fixup = INSTRUCTION_FIXUP_BRANCH;
    out->deferred = value.deferred;
    out->fixup_where = p;
    return (struct progress){end};
}

// A constant or an immediate. These need the slot, and share the parser's code.
static struct progress put_number(const struct parse_cache *cache, const struct slot *slot,
                                  const struct template_step *step, const char *p, struct instruction *instruction)
{
    int64_t value;
    if (!(p = read_number(cache, p, &value)))
        return given_up;
    if (is_plain_number(slot->notation) || is_wait_notation(slot->notation))
        return put_immediate(slot, value, instruction) ? (struct progress){p} : given_up;
    if (slot->notation == NOTATION_REGISTER && !(slot->accepts & NUMBER_CLASSES))
        return misfit(step);
    const unsigned size = instruction->size;
    return (slot->notation == NOTATION_REGISTER || slot->notation == NOTATION_LITERAL) &&
                   put_constant(cache->target, slot, step, value, instruction)
               ? (struct progress){p, instruction->size != size}
               : given_up;
}

// registers = ('v' | 's' | 'a' | 'acc') ('[' expression [':' expression] ']' | DECIMAL)
// An AGPR gets the meaning of the VGPR with its number.
static const char *read_registers(const struct parse_cache *cache, const char *p, uint32_t *meaning,
                                  struct parsed_instruction *out)
{
    const char file = *p;
    p += load16(p) == load16("ac") && p[2] == 'c' ? 3 : 1;
    const bool is_range = *p == '[';
    int64_t first;
    if (!(p = is_range      ? cache->compute(cache->host->context, p + 1, &first)
              : p[1] == 'x' ? NULL
                            : scan_integer(p, (uint64_t *)&first)))
        return NULL;
    int64_t last = first;
    if (is_range && *p == ':')
        p = cache->compute(cache->host->context, p + 1, &last);
    if (!p || (is_range && (*p != ']' || char_is(p[1], CHAR_NAME))) || first < 0 || last < first ||
        last >= (file == 's' ? cache->target->sgpr_count : VGPR_COUNT))
        return NULL;
    const struct plain_register plain = make_plain_register(file != 's', (unsigned)first, (unsigned)(last - first + 1));
    *meaning = run_meaning(plain.code, plain.count);
    if (!*meaning || (file == 's' && plain.code & (scalar_alignment(plain.count) - 1)))
        return NULL;
    note_use(file == 'v'   ? &out->vgpr_end
             : file == 's' ? &out->sgpr_end
                           : &out->agpr_end,
             (unsigned)first, plain.count);
    return p + is_range;
}

// Reads a term, or registers that no term holds. NULL for anything else.
static const char *read_meaning(struct parse_cache *cache, const char *p, uint32_t *meaning,
                                struct parsed_instruction *out)
{
    const bool is_range = p[1] == '[' && (*p == 'v' || *p == 's');
    if (*p == 'a' || (is_range && !char_is(p[2], CHAR_DIGIT)))
        return read_registers(cache, p, meaning, out);
    // The bar that closes an absolute value is no part of the word.
    size_t size = short_word_size(p);
    size -= size && p[size - 1] == '|';
    const struct operand_term *term = find_term(cache, (struct slice){p, size});
    if (!term)
        return is_range ? read_registers(cache, p, meaning, out) : NULL;
    note_maxima(load_bytes16((const char *)term), out);
    *meaning = term->meaning;
    return p + size;
}

// Moves the size out of `meaning`, to be checked when the modifiers are known. False unless it means VGPRs or `off`.
static bool defer_size(struct parse_cache *cache, const struct slot *slot, uint32_t *meaning)
{
    const unsigned kinds = *meaning >> KINDS_SHIFT;
    if (kinds & ~(unsigned)(TERM_VGPR | TERM_OFF | TERM_ODD_RUN | TERM_SIZES))
        return false;
    cache->varying_sizes = cache->varying_sizes << KINDS_SHIFT | (kinds & TERM_SIZES);
    *meaning &= ~((uint32_t)TERM_SIZES << KINDS_SHIFT);
    return !(kinds & TERM_OFF) || slot->accepts & CLASS(OFF);
}

static struct progress put_number_unless_marked(struct parse_cache *cache, const struct template_step *step,
                                                const char *p, unsigned marks, struct parsed_instruction *out)
{
    return marks ? given_up : put_number(cache, &all_slots[step->slot], step, p, &out->instruction);
}

// Puts a term or registers, with the marks around them. What is neither is tried as a number.
static struct progress put_marked_operand(struct parse_cache *cache, const struct template_step *step, const char *p,
                                          struct parsed_instruction *out)
{
    const struct slot *slot = &all_slots[step->slot];
    const bool neg = *p == '-' && p[1] >= 'a';
    const bool abs = p[neg] == '|' && p[neg + 1] >= 'a';
    uint32_t meaning;
    const char *end = step->doubted == UINT32_MAX ? NULL : read_meaning(cache, p + neg + abs, &meaning, out);
    const unsigned marks = (neg ? MARK_NEG : 0) | (abs ? MARK_ABS : 0);
    if (!end)
        return put_number_unless_marked(cache, step, p, marks, out);
    if (marks && ((abs && *end != '|') || meaning >> KINDS_SHIFT & TERM_OFF))
        return given_up;
    const bool names_agpr = p[neg + abs] == 'a';
    if (names_agpr) {
        meaning &= ~((uint32_t)TERM_VGPR << KINDS_SHIFT);
        set_bit(&out->instruction, slot->acc, true);
    }
    if (has_varying_size(slot) && !defer_size(cache, slot, &meaning))
        return given_up;
    if (has_varying_size(slot) && meaning >> KINDS_SHIFT & TERM_OFF)
        return (struct progress){end};
    if (meaning >> KINDS_SHIFT & step->misfits || marks & ~(unsigned)slot->marks ||
        (names_agpr && !(slot->accepts & CLASS(AGPR))))
        return misfit(step);
    if (!meaning_fits(meaning, step))
        return slot->notation == NOTATION_VCC ? misfit(step) : put_number_unless_marked(cache, step, p, marks, out);
    if (marks) {
        set_bit(&out->instruction, slot->neg, neg);
        set_bit(&out->instruction, slot->abs, abs);
    }
    return (struct progress){end + abs, put_meaning(meaning, step, &out->instruction) + (names_agpr ? ONE_AGPR : 0)};
}

struct progress put_rare_operand(struct parse_cache *cache, const struct template_step *step, const char *p,
                                 struct parsed_instruction *out)
{
    const struct slot *slot = &all_slots[step->slot];
    p = skip_blanks(p);
    if (load16(p) == load16("0x"))
        return put_number(cache, slot, step, p, &out->instruction);
    if (is_wait_notation(slot->notation) && *p >= 'a')
        return put_wait(cache, slot, p, &out->instruction);
    if (slot->notation == NOTATION_BRANCH)
        return put_label(cache->host, p, out);
    return put_marked_operand(cache, step, p, out);
}

// Unlike other modifiers, it is often an expression.
static const char *put_offset(const struct parse_cache *cache, const char *p, struct instruction *instruction)
{
    const struct slot *slot = find_modifier(form_layout(instruction->form), FIELD_OFFSET);
    if (!slot || !(is_plain_number(slot->notation) || slot->notation == NOTATION_SWIZZLE))
        return NULL;
    int64_t value;
    p = cache->compute(cache->host->context, p, &value);
    return p && at_statement_end(p) && put_immediate(slot, value, instruction) ? p : NULL;
}

const char *finish_rare_line(const struct parse_cache *cache, const char *p, struct instruction *instruction)
{
    p = skip_blanks(p);
    if (at_statement_end(p))
        return p;
    const bool is_offset = load32(p) == load32("offs") && load32(p + 3) == load32("set:");
    const char *end = is_offset ? put_offset(cache, p + strlen("offset:"), instruction) : NULL;
    return end ? end : put_plain_modifiers(&(struct parser){cache->target, &silent_host, p}, instruction);
}

const char *finish_checked_line(const struct parse_cache *cache, struct progress line, struct instruction *instruction)
{
    const char *end = finish_rare_line(cache, line.p, instruction);
    if (!end)
        return NULL;
    const struct layout *layout = form_layout(instruction->form);
    uint64_t sizes = cache->varying_sizes;
    unsigned agprs = 0;
    for (size_t i = layout->operand_count; i-- > 0;) {
        const struct slot *slot = layout_slot(layout, i);
        // Operands may share the bit that makes an AGPR, and a VGPR among them would then become one.
        agprs += line.scalar_reads >= ONE_AGPR && slot->accepts & CLASS(AGPR) &&
                 get_code(instruction, slot) >= VGPR_CODE && is_agpr(instruction, slot);
        if (!has_varying_size(slot))
            continue;
        const unsigned count = register_count(cache->target, instruction, slot);
        if ((uint16_t)sizes != size_kind(count) || (count && !size_kind(count)))
            return NULL;
        sizes >>= KINDS_SHIFT;
    }
    return agprs == line.scalar_reads / ONE_AGPR &&
                   passes_rules(cache->target, instruction, line.scalar_reads % ONE_AGPR)
               ? end
               : NULL;
}

static const struct encode_template *find_half(const struct encode_template *template, enum form_flag half)
{
    while (template && !(template->form->flags & half))
        template = template->has_next ? template + 1 : NULL;
    return template && template->is_usable ? template : NULL;
}

// Only the first pair of forms is tried.
const char *fast_parse_dual(struct parse_cache *cache, const struct encode_template *template, struct words operands,
                            struct parsed_instruction *out)
{
    struct instruction *instruction = &out->instruction;
    term_maxima maxima = {0};
    template = find_half(template, FORM_FIRST_HALF);
    if (!template)
        return NULL;
    start_template(template, instruction);
    const struct progress first = put_cached_operands(cache, template, operands, &maxima, out);
    const char *p;
    if (!first.p || load16(p = skip_blanks(first.p)) != load16("::"))
        return NULL;
    const struct words words = words_at(skip_blanks(p + 2));
    const size_t size = word_size(words);
    template = find_half(find_encode_template(cache, (struct slice){words.p, size}), FORM_SECOND_HALF);
    if (!template || !are_partners(instruction->form, template->form))
        return NULL;
    instruction->second = template->form;
    instruction->words[0] |= template->form->opcode;
    // The low bit of this half's destination is not encoded: it is the opposite of the other's.
    struct encode_template adapted = *template;
    const unsigned parity = layout_slot(form_layout(template->form), 0)->parity;
    if (parity != NO_BIT && !get_bit(instruction, parity))
        adapted.steps[0].base++;
    const struct progress second = put_cached_operands(cache, &adapted, skip_bytes(words, size), &maxima, out);
    note_maxima(maxima, out);
    return second.p && at_statement_end(p = skip_blanks(second.p)) &&
                   first.scalar_reads + second.scalar_reads < ONE_AGPR &&
                   passes_rules(cache->target, instruction, first.scalar_reads + second.scalar_reads)
               ? p
               : NULL;
}
