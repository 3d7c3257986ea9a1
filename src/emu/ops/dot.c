// Products of narrow values that are summed in a wider one: mixed precision, and dot products.
#include "emu/ops/floats.h"

#define MIXES (OWN_SELECTS | OWN_DENORMALS | OWN_CLAMP)

// The instructions that are not fused flush every f32. No mode flushes a bf16.
INLINED float mixed_source(uint32_t word, unsigned index, struct float_format format, bool is_fused,
                           struct controls with)
{
    const uint32_t half = with.op_sel >> index & 1 ? word >> 16 : word;
    float value = f32_from_bits(word);
    if (with.op_sel_hi >> index & 1)
        value = widen_float(with.detail & KEEPS_F16_IN || format.exponent_bits == 8 ? half : flush_code(half, format),
                            format);
    else if (!is_fused || !(with.detail & KEEPS_F32_IN))
        value = flush_f32(value);
    value = with.abs >> index & 1 ? fabsf(value) : value;
    return with.neg >> index & 1 ? -value : value;
}

static float mixed(uint32_t a, uint32_t b, uint32_t c, struct float_format format, bool is_fused, struct controls with)
{
    const float x = mixed_source(a, 0, format, is_fused, with), y = mixed_source(b, 1, format, is_fused, with);
    const float z = mixed_source(c, 2, format, is_fused, with);
    const float sum = is_fused ? fmaf(x, y, z) : flush_f32(x * y) + z;
    if (!with.clamp || (isnan(sum) && !(with.detail & CLAMPS_NAN)))
        return sum;
    return sum > 1 ? 1 : sum > 0 ? sum : 0;
}

static float mixed_f32(float sum, bool is_fused, struct controls with)
{
    return is_fused && with.detail & KEEPS_F32_OUT ? sum : flush_f32(sum);
}

static uint32_t mixed_half(float sum, struct float_format format, struct controls with)
{
    const uint32_t code = narrow_float(sum, format, ROUND_NEAREST_EVEN, with.fp16_overflow);
    return with.detail & KEEPS_F16_OUT || format.exponent_bits == 8 ? code : flush_code(code, format);
}

static double dot(uint32_t a, uint32_t b, double sum, struct float_format left, struct float_format right)
{
    double products = -0.0;
    for (unsigned shift = 0; shift < 32; shift += format_bits(left))
        products += (double)widen_float(a >> shift, left) * widen_float(b >> shift, right);
    return products + sum;
}

INLINED uint32_t flush_pair(uint32_t pair, struct float_format format)
{
    return pack_halves(flush_code(pair, format), flush_code(pair >> 16, format));
}

static float dot2(uint32_t a, uint32_t b, float sum, struct float_format format, struct controls with)
{
    if (with.detail & DOT2_FLUSHES)
        return flush_f32((float)dot(flush_pair(a, format), flush_pair(b, format), flush_f32(sum), format, format));
    return (float)dot(a, b, sum, format, format);
}

// On the third source, neg_hi is abs.
static float signed_sum(float sum, struct controls with)
{
    sum = with.neg_hi & 4 ? fabsf(sum) : sum;
    return with.neg_lo & 4 ? -sum : sum;
}

enum { BOTH_SIGNED = 3 };

// `signs` has a bit for each source whose parts are signed.
INLINED int64_t integer_dot(uint32_t a, uint32_t b, int64_t sum, unsigned bits, unsigned signs, bool is_signed,
                            bool clamp)
{
    const int64_t mask = (int64_t)low_mask(bits), least = is_signed ? INT32_MIN : 0, most = least + UINT32_MAX;
    const int64_t a_sign = signs & 1 ? mask / 2 + 1 : 0, b_sign = signs & 2 ? mask / 2 + 1 : 0;
    for (unsigned shift = 0; shift < 32; shift += bits)
        sum += (((a >> shift & mask) ^ a_sign) - a_sign) * (((b >> shift & mask) ^ b_sign) - b_sign);
    return !clamp ? sum : sum < least ? least : sum > most ? most : sum;
}

static void prepare_dot(struct translation *translation, struct step *step)
{
    prepare_floats(translation, step);
    const enum operation operation = form_operation(translation->code.form);
    if (form_has_trait(translation->code.form, TRAIT_MIXES) && translation->mode >> MODE_ROUND_SHIFT & 15)
        refuse(translation, "this rounding mode");
    if (operation != OPERATION_V_DOT4_I32_I8 && operation != OPERATION_V_DOT8_I32_I4)
        return;
    const bool chooses_signs = target_has(translation->target, FEATURE_DOT_CHOOSES_SIGNS);
    if (step->with.neg_hi || step->with.neg_lo & ~(chooses_signs ? BOTH_SIGNED : 0))
        refuse(translation, "negating integers");
    if (!chooses_signs)
        step->with.neg_lo = BOTH_SIGNED;
}

#define MEANINGS "emu/ops/dot.def"
#define FIND_MEANING dot_meaning
#define PREPARE_LANES prepare_dot
#include "emu/ops/define.h"
