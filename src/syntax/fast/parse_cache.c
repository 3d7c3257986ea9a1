#include "syntax/fast/parse_cache.h"

#include "codec/encode.h"
#include "codec/recheck.h"
#include "syntax/fast/plain_register.h"

enum { MOST_FORMS = 4 };

// The classes of the first bits of enum term_kind.
static const uint32_t term_classes[] = {
    CLASS(VGPR) | CLASS(LOW_VGPR), CLASS(VGPR), CLASS(SGPR), CLASS(EXEC_LO), CLASS(M0), CLASS(NULL),
};

const struct parse_host silent_host = {0};

static void forget_mnemonics(struct parse_cache *cache)
{
    memset(cache->template_places, 0, sizeof cache->template_places);
    cache->template_count = 0;
}

void parse_cache_init(struct parse_cache *cache, const struct target *target, const struct parse_host *host,
                      compute_function *compute)
{
    memset(cache->terms, UINT8_MAX, sizeof cache->terms);
    cache->term_count = cache->varying_sizes = 0;
    memset(cache->waits, 0, sizeof cache->waits);
    forget_mnemonics(cache);
    memset(cache->templates, UINT8_MAX, sizeof *cache->templates);
    cache->key = key_of(target);
    cache->target = target;
    cache->host = host;
    cache->compute = compute;
}

static bool describe_numbered(const struct target *target, const char *text, struct operand_term *term)
{
    struct plain_register plain;
    if (!scan_plain_register(target, text, &plain))
        return false;
    const unsigned end = plain.code % VGPR_CODE + plain.count;
    *(plain.code < VGPR_CODE ? &term->sgpr_end : &term->vgpr_end) = (uint8_t)end;
    term->meaning = run_meaning(plain.code, plain.count);
    return end <= UINT8_MAX && term->meaning;
}

static bool describe_named(const struct target *target, struct slice name, struct operand_term *term)
{
    const struct word *word = find_word(name);
    const struct register_row *row = word && !word->field ? find_register(target, word) : NULL;
    if (!row)
        return false;
    struct argument argument;
    make_named_argument(&argument, row);
    for (unsigned i = 0; i < COUNT_OF(term_classes); i++) {
        term->meaning = (1U << i | size_kind(argument.count)) << KINDS_SHIFT | argument.code;
        if (argument.classes == term_classes[i])
            return size_kind(argument.count) || argument.classes == CLASS(NULL);
    }
    return false;
}

static bool describe_constant(const struct target *target, struct slice text, struct operand_term *term)
{
    struct parser parser = {target, &silent_host, text.data};
    int64_t value;
    if (accept_plain_integer(&parser, EXPRESSION_WHOLE, &value)) {
        term->meaning = TERM_INTEGER << KINDS_SHIFT | inline_integer_code(value);
        return parser.p == text.data + text.size && is_inline_integer(value);
    }
    FOR_ROWS (inline_float, row) {
        if (slice_is(text, row->text) && !strcmp(row->text, row->long_text) && target_meets(target, row->when)) {
            term->meaning = TERM_FLOAT << KINDS_SHIFT | row->code;
            return true;
        }
    }
    return false;
}

static bool describe_term(const struct target *target, const uint64_t key[2], size_t size, struct operand_term *term)
{
    char text[SCAN_PADDING] = {0};
    const struct slice word = {memcpy(text, key, sizeof(bytes16)), size};
    text[size] = '\n';
    *term = (struct operand_term){.head = key[0], .tail = (uint16_t)key[1], .meaning = TERM_OFF << KINDS_SHIFT};
    if (*text <= '9')
        return describe_constant(target, word, term);
    return slice_is(word, "off") || describe_numbered(target, text, term) || describe_named(target, word, term);
}

const struct operand_term *find_term(struct parse_cache *cache, struct slice word)
{
    if (word.size - 1 >= LONGEST_TERM)
        return NULL;
    uint64_t text[2];
    load_prefix(word.data, (ptrdiff_t)word.size, text);
    struct operand_term *const first = first_term_place(cache, text);
    struct operand_term *entry = first;
    while (!is_free_term(entry) && !has_text(entry, text))
        entry = entry + 1 < cache->terms + COUNT_OF(cache->terms) ? entry + 1 : cache->terms;
    struct operand_term term = *entry;
    if (is_free_term(entry)) {
        // Leading zeros give a register many spellings, so the table could fill up.
        if (2 * cache->term_count >= COUNT_OF(cache->terms) || !describe_term(cache->target, text, word.size, &term))
            return NULL;
        cache->term_count++;
    }
    // Code keeps to a few registers for a while, so the one in use gets the first place.
    *entry = *first;
    *first = term;
    return first;
}

const struct wait_part *find_wait_part(struct parse_cache *cache, enum notation notation, struct slice word)
{
    if (word.size > LONGEST_LONG_WORD)
        return NULL;
    const struct long_word text = load_long_word(word);
    struct wait_word *entry = &cache->waits[hash_long_word(text) >> (64 - WAIT_PLACE_BITS)];
    if (USUALLY(are_same_words(&entry->text, text) && entry->notation == notation))
        return &entry->part;
    struct parser parser = {cache->target, &silent_host, word.data};
    struct wait_part part;
    if (!parse_wait_part(&parser, notation, &part) || parser.p != skip_blanks(word.data + word.size))
        return NULL;
    *entry = (struct wait_word){text, part, notation};
    return &entry->part;
}

static void plan_register(const struct target *target, const struct slot *slot, struct template_step *step)
{
    if (!slot->pieces[0].width || slot->half != NO_BIT || slot->given != NO_BIT)
        return;
    const struct piece field = slot->pieces[0];
    step->base = slot->base;
    step->word = field.low / 32;
    step->rotation = (uint8_t)(field.low - slot->shift) % 32;
    // Where the size varies, every size is doubted, so that put_rare_operand() sees the operand.
    const unsigned varying = has_varying_size(slot) ? UINT16_MAX & ~(unsigned)(TERM_VGPR | TERM_ODD_RUN) : 0;
    unsigned misfits = varying ? 0 : TERM_SIZES & ~size_kind(fixed_count(target, slot));
    for (unsigned i = 0; i < COUNT_OF(term_classes); i++)
        misfits |= term_classes[i] & slot->accepts ? 0 : 1U << i;
    misfits |= slot->accepts & NUMBER_CLASSES ? 0 : TERM_INTEGER | TERM_FLOAT;
    misfits |= slot->accepts & CLASS(OFF) ? 0 : TERM_OFF;
    const enum constant_kind kind = slot_constants(slot);
    const bool has_plain_floats =
        kind == CONSTANT_KIND_INT32 || kind == CONSTANT_KIND_HALF || kind == CONSTANT_KIND_DOUBLE;
    const bool is_aligned = target_has(target, FEATURE_ALIGNED_TUPLES) && !(slot->flags & SLOT_UNALIGNED);
    const unsigned doubts = misfits | varying | TERM_OFF |
                            (slot->accepts & CLASS(INLINE) ? 0 : TERM_INTEGER | TERM_FLOAT) |
                            (has_plain_floats ? 0 : TERM_FLOAT) | (is_aligned ? TERM_ODD_RUN : 0) |
                            (slot->scalar != NO_BIT ? TERM_SCALAR | TERM_INTEGER | TERM_FLOAT : 0);
    const uint32_t codes = (uint32_t)low_mask(field.width) << slot->shift & ~(slot->flags & SLOT_EVEN ? 1U : 0U);
    step->misfits = (uint16_t)misfits;
    step->doubted = doubts << KINDS_SHIFT | (uint16_t)~codes;
}

// For an operand that has no field.
static void plan_fixed(struct template_step *step, unsigned kinds, unsigned code)
{
    step->base = (uint16_t)code;
    step->doubted = ~(kinds << KINDS_SHIFT);
    step->misfits = (uint16_t)~kinds;
}

static struct template_step plan_step(const struct target *target, const struct slot *slot)
{
    struct template_step step = {.doubted = UINT32_MAX,
                                 .slot = (uint16_t)(slot - all_slots),
                                 .bus_reads = slot->flags & SLOT_READ ? TERM_SCALAR << KINDS_SHIFT : 0};
    if (slot->notation == NOTATION_REGISTER)
        plan_register(target, slot, &step);
    else if (slot->notation == NOTATION_VCC)
        plan_fixed(&step, TERM_SGPR | size_kind(fixed_count(target, slot)), VCC_CODE);
    else if (slot->notation == NOTATION_OFF)
        plan_fixed(&step, TERM_OFF, 0);
    return step;
}

static bool may_warn(const struct form *form)
{
    return form_has_trait(form, TRAIT_NOT_IN_LLVM) || form_has_trait(form, TRAIT_MIXES);
}

static void write_template(const struct target *target, const struct form *form, struct encode_template *template)
{
    const struct layout *layout = form_layout(form);
    *template = (struct encode_template){.form = form,
                                         .size = layout->size,
                                         .step_count = layout->operand_count,
                                         .controls_flow = form_controls_flow(form),
                                         .safe_reads = count_safe_reads(target, form),
                                         .is_usable = !layout->has_required &&
                                                      layout->most_written == layout->operand_count && !may_warn(form)};
    template->is_single = template->is_usable && !(form->flags & (FORM_FIRST_HALF | FORM_SECOND_HALF));
    initial_words(target, layout, template->initial);
    template->initial[0] |= form->opcode;
    for (size_t i = 0; i < layout->operand_count; i++) {
        template->steps[i] = plan_step(target, layout_slot(layout, i));
        if (has_varying_size(layout_slot(layout, i)))
            template->safe_reads = 0;
    }
    // With operands left out, the others fit other slots. So a misfit says nothing if a later form has that few.
    FOR_FORMS (form, later)
        if (layout->least_written != layout->operand_count &&
            form_layout(later)->operand_count == layout->least_written)
            for (size_t i = 0; i < layout->operand_count; i++)
                template->steps[i].misfits = 0;
}

static uint16_t *template_place(struct parse_cache *cache, struct long_word name)
{
    for (size_t place = first_template_place(name);; place++) {
        uint16_t *number = &cache->template_places[place % COUNT_OF(cache->template_places)];
        if (!*number || are_same_words(&cache->templates[*number].name, name))
            return number;
    }
}

static const struct encode_template *learn_mnemonic(struct parse_cache *cache, struct slice word)
{
    struct slice name = word;
    const enum suffix suffix = split_suffix(&name);
    const int mnemonic = word.size <= LONGEST_LONG_WORD ? find_mnemonic(name) : -1;
    if (mnemonic < 0)
        return NULL;
    if (cache->template_count + MOST_FORMS > MOST_ENCODE_TEMPLATES)
        forget_mnemonics(cache);
    const struct target *target = cache->target;
    const struct encoder encoder = {.target = target, .lenient = cache->host->lenient};
    struct encode_template *const first = &cache->templates[1 + cache->template_count];
    size_t count = 0;
    FOR_FORMS (first_form(target->processor->generation, (size_t)mnemonic), form) {
        if (count == MOST_FORMS || !is_candidate(&encoder, form, suffix))
            continue;
        write_template(target, form, &first[count]);
        // What a suffix means on half of a dual-issue instruction is the parser's to say.
        if (suffix && form->flags & (FORM_FIRST_HALF | FORM_SECOND_HALF))
            first[count].is_usable = false;
        if (count++)
            first[count - 2].has_next = true;
    }
    if (!count)
        return NULL;
    first->name = load_long_word(word);
    *template_place(cache, first->name) = (uint16_t)(1 + cache->template_count);
    cache->template_count += count;
    return first;
}

const struct encode_template *search_encode_template(struct parse_cache *cache, struct slice word)
{
    const uint16_t number = *template_place(cache, load_long_word(word));
    return number ? &cache->templates[number] : learn_mnemonic(cache, word);
}
