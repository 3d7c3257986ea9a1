#include "asm/layout/fixup.h"

#include "asm/assembler.h"
#include "base/bytes.h"

#include <inttypes.h>

enum { WORD_SIZE = 4, BRANCH_BITS = 16 };

struct fixup *add_fixup(struct assembler *as, enum fixup_kind kind, struct position position, unsigned size,
                        const struct expression *value, const char *where)
{
    asm_use_expression(as, value);
    struct fixup *fixup = ASM_PUSH(as, as->fixups);
    *fixup = (struct fixup){.position = position,
                            .value = value,
                            .location = asm_locate(as, where),
                            .kind = (uint8_t)kind,
                            .size = (uint8_t)size};
    return fixup;
}

bool literal_is_relative(const struct expression *value)
{
    switch (value->kind) {
    case EXPRESSION_SYMBOL:
        return value->code != SPECIFIER_ABS32_LO && value->code != SPECIFIER_ABS32_HI && value->code != SPECIFIER_ABS64;
    case EXPRESSION_UNARY:
        return literal_is_relative(value->operands[0]);
    case EXPRESSION_BINARY:
        return value->code != OPERATOR_SUBTRACT &&
               (literal_is_relative(value->operands[0]) || literal_is_relative(value->operands[1]));
    default:
        return false;
    }
}

bool check_fits(struct assembler *as, int64_t value, unsigned size, struct location location)
{
    const unsigned bits = 8 * size;
    if (fits_signed(value, bits) || fits_unsigned(value, bits))
        return true;
    return asm_error_at(as, location, "%" PRId64 " does not fit in %u byte%s, whose range is %" PRId64 " to %" PRIu64,
                        value, size, size == 1 ? "" : "s", -(int64_t)(low_mask(bits) / 2) - 1, low_mask(bits));
}

static void store_number(struct assembler *as, const struct fixup *fixup, int64_t number)
{
    if (as->options->allow_truncation || check_fits(as, number, fixup->size, fixup->location))
        memcpy(asm_bytes_at(fixup->position), &number, fixup->size);
}

static void store_branch(struct assembler *as, const struct fixup *fixup, int64_t distance)
{
    const int64_t bytes = (int64_t)((uint64_t)distance - WORD_SIZE);
    if (bytes % WORD_SIZE && !as->options->allow_truncation)
        asm_error_at(as, fixup->location, "the branch target is %" PRId64 " bytes away, which is no multiple of 4",
                     bytes);
    else if (!fits_signed(bytes / WORD_SIZE, BRANCH_BITS))
        asm_error_at(as, fixup->location,
                     "the branch target is %" PRId64 " words away, and a branch reaches -32768 to 32767; go further "
                     "with s_getpc_b64 and s_setpc_b64",
                     bytes / WORD_SIZE);
    else
        store16(asm_bytes_at(fixup->position), (uint16_t)(bytes / WORD_SIZE));
}

// A linker may merge equal strings and constants, so an offset from one of them cannot be told from the section's
// start.
static bool must_name_symbol(const struct asm_symbol *symbol, const struct asm_section *section, int64_t addend)
{
    return !binds_locally(symbol) || symbol->type == STT_GNU_IFUNC || section->flags & SHF_TLS ||
           (section->flags & SHF_MERGE && addend);
}

static void relocate(struct assembler *as, struct fixup *fixup, enum relocation_type type, struct value value)
{
    struct asm_symbol *symbol = value.add;
    const struct position target = symbol ? symbol_position(symbol) : (struct position){0};
    if (symbol && symbol->temporary && symbol->kind == ASM_SYMBOL_UNDEFINED) {
        asm_refuse_undefined(as, symbol, fixup->location);
        return;
    }
    fixup->addend = value.number;
    if (target.fragment && fixup->kind != FIXUP_RELOCATION &&
        !must_name_symbol(symbol, position_section(target), value.number)) {
        symbol = position_section(target)->symbol;
        fixup->addend = (int64_t)((uint64_t)value.number + position_offset(target));
    }
    if (symbol) {
        symbol->in_relocation = true;
        asm_keep_symbol(as, symbol);
    }
    fixup->relocated = true;
    fixup->type = (uint8_t)type;
    fixup->symbol = symbol;
}

static enum relocation_type relocation_type_of(const struct fixup *fixup, struct value value, bool is_relative)
{
    static const uint8_t by_specifier[SPECIFIER_COUNT] = {
        [SPECIFIER_GOTPCREL] = RELOCATION_GOTPCREL,
        [SPECIFIER_GOTPCREL32_LO] = RELOCATION_GOTPCREL32_LO,
        [SPECIFIER_GOTPCREL32_HI] = RELOCATION_GOTPCREL32_HI,
        [SPECIFIER_REL32_LO] = RELOCATION_REL32_LO,
        [SPECIFIER_REL32_HI] = RELOCATION_REL32_HI,
        [SPECIFIER_REL64] = RELOCATION_REL64,
        [SPECIFIER_ABS32_LO] = RELOCATION_ABS32_LO,
        [SPECIFIER_ABS32_HI] = RELOCATION_ABS32_HI,
        [SPECIFIER_ABS64] = RELOCATION_ABS64,
    };
    // The driver fills in these two with the halves of the scratch buffer's descriptor.
    if (value.add &&
        (slice_is(value.add->name, "SCRATCH_RSRC_DWORD0") || slice_is(value.add->name, "SCRATCH_RSRC_DWORD1")))
        return RELOCATION_ABS32_LO;
    if (value.specifier)
        return by_specifier[value.specifier];
    if (fixup->kind == FIXUP_BRANCH)
        return RELOCATION_REL16;
    if (fixup->size == sizeof(uint64_t))
        return is_relative ? RELOCATION_REL64 : RELOCATION_ABS64;
    return is_relative ? RELOCATION_REL32 : RELOCATION_ABS32;
}

// "x - label" can be relocated if the label lies in the field's section: it is "x - here" plus a number.
static bool subtract_from_here(const struct fixup *fixup, struct value *value)
{
    const struct position from = symbol_position(value->subtract);
    if (!from.fragment || position_section(from) != position_section(fixup->position))
        return false;
    value->number = (int64_t)((uint64_t)value->number + position_offset(fixup->position) - position_offset(from));
    value->subtract = NULL;
    return true;
}

static void resolve_address(struct assembler *as, struct fixup *fixup, struct value value)
{
    const bool is_relative =
        fixup->kind == FIXUP_BRANCH || (fixup->kind == FIXUP_LITERAL && literal_is_relative(fixup->value));
    const bool is_difference = value.subtract;
    if (value.problem || !value.add || (is_difference && (is_relative || !subtract_from_here(fixup, &value)))) {
        asm_refuse_value(as, value, fixup->location);
        return;
    }
    const struct position target = symbol_position(value.add);
    if (is_relative && !value.specifier && target.fragment && binds_locally(value.add) &&
        position_section(target) == position_section(fixup->position)) {
        const uint64_t distance = (uint64_t)value.number + position_offset(target) - position_offset(fixup->position);
        (fixup->kind == FIXUP_BRANCH ? store_branch : store_number)(as, fixup, (int64_t)distance);
    } else if (value.add->kind == ASM_SYMBOL_UNDEFINED && fixup->size < WORD_SIZE) {
        asm_refuse_undefined(as, value.add, fixup->location);
    } else if (fixup->kind == FIXUP_DATA && fixup->size < WORD_SIZE) {
        asm_error_at(as, fixup->location, "'%.*s' is an address, which needs .long or .quad",
                     SLICE_ARGS(value.add->name));
    } else {
        if (fixup->kind == FIXUP_BRANCH) // Until it is linked, it branches to itself.
            store_branch(as, fixup, 0);
        relocate(as, fixup, relocation_type_of(fixup, value, is_relative || is_difference), value);
    }
}

static void resolve_explicit(struct assembler *as, struct fixup *fixup, struct value value)
{
    const struct value offset = asm_value(as, fixup->offset);
    struct position place =
        offset.add ? symbol_position(offset.add) : position_section(fixup->position)->symbol->position;
    if (offset.problem || offset.subtract || !place.fragment) {
        asm_refuse_value(as, offset, fixup->location);
        return;
    }
    place.offset += (uint64_t)offset.number;
    fixup->position = place;
    const uint64_t size = position_section(place)->data ? position_section(place)->size : 0;
    if (position_offset(place) > size || fixup->size > size - position_offset(place))
        asm_error_at(as, fixup->location, "the relocation lies outside the contents of its section");
    else if (value.problem || value.subtract)
        asm_refuse_value(as, value, fixup->location);
    else
        relocate(as, fixup, fixup->type, value);
}

static void resolve_offset(struct assembler *as, const struct fixup *fixup, struct value value)
{
    const int64_t most = (int64_t)low_mask(8U * fixup->size - 1);
    if (!value_is_number(value))
        asm_refuse_value(as, value, fixup->location);
    else if (value.number < -most - 1 || value.number > most)
        asm_error_at(as, fixup->location, "the offset is %" PRId64 ", but must be from %" PRId64 " to %" PRId64,
                     value.number, -most - 1, most);
    else
        store_number(as, fixup, value.number);
}

static void resolve_fixup(struct assembler *as, struct fixup *fixup)
{
    const struct value value = asm_value(as, fixup->value);
    // A symbol that is set to a number further down gives that number, as it would if it were set above.
    if (fixup->kind == FIXUP_RELOCATION)
        resolve_explicit(as, fixup, value);
    else if (fixup->kind == FIXUP_OFFSET)
        resolve_offset(as, fixup, value);
    else if (value_is_number(value))
        store_number(as, fixup, value.number);
    else
        resolve_address(as, fixup, value);
}

void resolve_fixups(struct assembler *as)
{
    for (size_t i = 0; i < as->fixups.count && !as->halted; i++)
        resolve_fixup(as, &as->fixups.items[i]);
}
