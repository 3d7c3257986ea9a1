// Conversions to and from the floats of 8, 6 and 4 bits, with or without a scale. One routine does them all: the values
// of a lane lie side by side in its registers, and where they fill less than one, a select says which part they take.
#include "codec/fields.h"
#include "emu/ops/floats.h"

enum small_type { F32, F16, BF16, FP8, BF8, FP6, BF6, FP4 };

enum {
    SCALES = 1,      // The last source's exponent multiplies what is widened, and divides what is narrowed.
    INTERLEAVES = 2, // The values come from two sources in turn.
    MOST_WORDS = 32,
    SDWA_WORD_0 = 4,
    SDWA_DWORD = 6,
};

struct converted_side {
    struct float_format format;
    unsigned bits, first_bit;
};

struct conversion {
    struct converted_side from, to;
    unsigned count, how;
    uint32_t cleared[2], flipped[2]; // The signs of each source.
    bool flushes;
    bool infinity_is_nan; // Where it would saturate.
};

static uint32_t word_of(const struct wave *wave, const struct operand_place *place, size_t word, size_t lane)
{
    if (word >= place->count && word)
        return 0;
    return place->is_vector ? vector_rows(wave, place)[word * wave->lanes + lane] : scalar32(wave, place);
}

static double read_value(const struct wave *wave, const struct step *step, unsigned index, size_t lane)
{
    const struct conversion *plan = step->plan;
    const unsigned source = plan->how & INTERLEAVES ? index % 2 : 0;
    const unsigned bit = plan->from.first_bit + (plan->how & INTERLEAVES ? index / 2 : index) * plan->from.bits;
    const struct operand_place *place = &step->sources[source];
    const uint64_t words = word_of(wave, place, bit / 32, lane) | (uint64_t)word_of(wave, place, bit / 32 + 1, lane)
                                                                      << 32;
    const uint32_t code = (uint32_t)(words >> bit % 32);
    const float value = plan->from.bits == 32 ? f32_from_bits(code) : widen_float(code, plan->from.format);
    const uint32_t bits = f32_bits(plan->flushes ? flush_f32(value) : value);
    return f32_from_bits((bits & ~plan->cleared[source]) ^ plan->flipped[source]);
}

static uint32_t code_of(double value, const struct conversion *plan, bool saturate)
{
    if (plan->to.bits == 32)
        return f32_bits((float)value);
    if (saturate && plan->to.bits == 8 && isinf(value))
        value = plan->infinity_is_nan ? NAN : copysign(0x1p100, value);
    return narrow_double(value, plan->to.format, ROUND_NEAREST_EVEN, saturate);
}

static void convert(struct wave *wave, const struct step *step)
{
    const struct conversion *plan = step->plan;
    uint32_t *rows = vector_rows(wave, &step->result);
    for (size_t lane = 0; lane < wave->lanes; lane++) {
        if (!(active_lanes(wave) >> lane & 1))
            continue;
        const struct operand_place *scale = &step->sources[plan->how & INTERLEAVES ? 2 : 1];
        const double factor = plan->how & SCALES ? widen_e8m0(word_of(wave, scale, 0, lane) >> 23) : 1;
        uint32_t words[MOST_WORDS + 2] = {rows[lane]};
        for (unsigned i = 0, bit = plan->to.first_bit; i < plan->count; i++, bit += plan->to.bits) {
            const double value = read_value(wave, step, i, lane);
            const uint64_t code = code_of(plan->to.bits > plan->from.bits ? value * factor : value / factor, plan,
                                          step->with.fp16_overflow);
            store64(&words[bit / 32],
                    (load64(&words[bit / 32]) & ~(low_mask(plan->to.bits) << bit % 32)) | code << bit % 32);
        }
        for (size_t word = 0; word < step->result.count; word++)
            rows[word * wave->lanes + lane] = words[word];
    }
}

static struct converted_side side_of(const struct target *target, enum small_type type)
{
    const bool is_fnuz = target_has(target, FEATURE_FNUZ);
    const struct float_format formats[] = {[F16] = FLOAT_F16,
                                           [BF16] = FLOAT_BF16,
                                           [FP8] = is_fnuz ? FLOAT_FP8_FNUZ : FLOAT_FP8,
                                           [BF8] = is_fnuz ? FLOAT_BF8_FNUZ : FLOAT_BF8,
                                           [FP6] = FLOAT_FP6,
                                           [BF6] = FLOAT_BF6,
                                           [FP4] = FLOAT_FP4};
    return (struct converted_side){formats[type], type == F32 ? 32 : format_bits(formats[type])};
}

// The first bit of the `width` that the first source is read from.
static unsigned select_source(struct translation *translation, unsigned width, uint32_t op_sel)
{
    const struct slot *slot = find_slot(form_layout(translation->code.form), FIELD_SRC0);
    const uint32_t sdwa = take_modifier(translation, FIELD_SRC0_SEL, SDWA_DWORD);
    if (sdwa != SDWA_DWORD && (sdwa > SDWA_DWORD || (sdwa >= SDWA_WORD_0) != (width == 16)))
        refuse(translation, "this src0_sel");
    if (width >= 32)
        return 0;
    if (sdwa != SDWA_DWORD)
        return sdwa % SDWA_WORD_0 * width;
    if (width == 16)
        return op_sel & 1 || get_bit(&translation->code, slot->half) ? 16 : 0;
    return 8 * ((op_sel & 3) | take_modifier(translation, FIELD_BYTE_SEL, 0));
}

// The last element of op_sel chooses the result's half, and the one before it a byte of that.
static unsigned select_result(const struct translation *translation, unsigned width, uint32_t op_sel)
{
    const struct layout *layout = form_layout(translation->code.form);
    const struct slot *list = find_modifier(layout, FIELD_OP_SEL);
    const bool is_high =
        (list && op_sel >> (slot_width(list) - 1)) || get_bit(&translation->code, find_slot(layout, FIELD_VDST)->half);
    return width >= 32 ? 0 : (is_high ? 16U : 0) + (width == 8 && op_sel & 4 ? 8U : 0);
}

static void prepare_conversion(struct translation *translation, struct step *step)
{
    const uint32_t detail = step->with.detail, op_sel = take_modifier(translation, FIELD_OP_SEL, 0);
    struct conversion *plan = MEMORY_ARRAY(translation->memory, struct conversion, 1);
    *plan = (struct conversion){side_of(translation->target, detail & 0xff),
                                side_of(translation->target, detail >> 8 & 0xff), detail >> 16 & 0xff, detail >> 24};
    plan->from.first_bit = select_source(translation, plan->count * plan->from.bits, op_sel);
    plan->to.first_bit = select_result(translation, plan->count * plan->to.bits, op_sel);
    plan->flushes = plan->from.bits == 32 && !(translation->mode & KEEPS_F32_IN);
    plan->infinity_is_nan = plan->how & SCALES && !target_has(translation->target, FEATURE_CDNA4);
    step->plan = plan;
    step->with.fp16_overflow = translation->mode & MODE_FP16_OVERFLOW;

    for (size_t i = 0; i < (plan->how & INTERLEAVES ? 2U : 1U); i++) {
        const struct slot *slot = find_slot(form_layout(translation->code.form), i ? FIELD_SRC1 : FIELD_SRC0);
        if (plan->from.bits >= 16) {
            plan->cleared[i] = slot->marks & MARK_ABS && get_bit(&translation->code, slot->abs) ? F32_SIGN : 0;
            plan->flipped[i] = slot->marks & MARK_NEG && get_bit(&translation->code, slot->neg) ? F32_SIGN : 0;
        }
    }
    if (translation->code.form->suffix >= SUFFIX_DPP || get_field(&translation->code, FIELD_CLAMP))
        refuse(translation, "DPP or clamp on this conversion");
    if (plan->how & SCALES && plan->to.bits > plan->from.bits && translation->mode >> MODE_ROUND_SHIFT & 15)
        refuse(translation, "this rounding mode");
}

#define CONVERT(op, from, to, count, how)                                                                              \
    STEP(op, OWN_ROUNDING | OWN_DENORMALS, convert, prepare_conversion,                                                \
         (from) | (to) << 8 | (count) << 16 | (how) << 24)

#define MEANINGS "emu/ops/small_floats.def"
#define FIND_MEANING small_floats_meaning
#include "emu/ops/define.h"
