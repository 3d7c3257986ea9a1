"""Float, packed and dot instructions, against exact arithmetic on fractions."""

import itertools
import math
import operator
from fractions import Fraction
from random import Random

import pytest
from arithmetic import DOWN, FORMATS, NEAREST, TO_ZERO, each_lane, execute, format_on

import wavesmith

F16, F32, F64, BF16 = (FORMATS[name] for name in ("f16", "f32", "f64", "bf16"))


def cases_of(*formats, count=256):
    random = Random(count)
    return list(zip(*(each.samples(random, count) for each in formats), strict=True))


def text_of(name, result, *sources):
    sizes = {20: result, **{2 + 2 * place: size for place, size in enumerate(sources)}}
    return f"{name} " + ", ".join(f"v[{n}:{n + 1}]" if size > 32 else f"v{n}" for n, size in sizes.items())


def check(processor, name, result, sources, function, rounding=NEAREST, suffix="", **descriptor):
    cases, sizes = cases_of(*sources), [each.bits for each in sources]
    descriptor |= {"float_round_mode_32": rounding, "float_round_mode_16_64": rounding}
    got = each_lane(processor, text_of(name, result.bits, *sizes) + suffix, sizes, cases, result.bits, **descriptor)
    values = [[each.value(code) for each, code in zip(sources, case, strict=True)] for case in cases]
    assert result.plain(got) == result.plain(result.code(function(*each), rounding) for each in values), name


def fma(a, b, c, rounding=NEAREST):
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    if exact := Fraction(a) * Fraction(b) + Fraction(c):
        return exact
    signs = math.copysign(1, a) * math.copysign(1, b) + math.copysign(1, c)
    return -0.0 if signs < 0 or (signs == 0 and rounding == DOWN) else 0.0


def product(a, b):
    return fma(a, b, math.copysign(0, a) * math.copysign(0, b))


def least(*values, pick=min):
    numbers = [each for each in values if each == each]
    return pick(numbers, key=lambda each: (each, math.copysign(1, each))) if numbers else math.nan


def greatest(*values):
    return least(*values, pick=max)


def strictly(function):
    return lambda *values: math.nan if any(map(math.isnan, values)) else function(*values)


def whole(way):
    return lambda a: math.copysign(way(a), a) if math.isfinite(a) else a


def flushed(value, kind=F32):
    return math.copysign(0, value) if abs(value) < kind.value(1 << kind.fraction) else value


@pytest.mark.parametrize("rounding", range(4))
@pytest.mark.parametrize("size", ["f16", "f32", "f64"])
def test_sums_and_products_round_once_in_every_mode(size, rounding):
    kind = FORMATS[size]
    functions = {
        "add": lambda a, b: fma(a, 1, b, rounding),
        "mul": product,
        "fma": lambda a, b, c: fma(a, b, c, rounding),
    }
    if size != "f64":
        functions |= {"sub": lambda a, b: fma(a, 1, -b, rounding), "subrev": lambda a, b: fma(b, 1, -a, rounding)}
    for name, function in functions.items():
        check("gfx942", f"v_{name}_{size}", kind, [kind] * function.__code__.co_argcount, function, rounding)
    if size != "f32":
        check("gfx942", f"v_cvt_{size}_f32", kind, [F32], float, rounding)
        check("gfx942", f"v_cvt_f32_{size}", F32, [kind], float, rounding)


@pytest.mark.parametrize("size", ["f16", "f32", "f64"])
def test_exact_functions(size):
    kind = FORMATS[size]
    below_one = kind.value(kind.code(1) - 1)
    functions = {
        "min_num": (2, least),
        "max_num": (2, greatest),
        "minimum": (2, strictly(least)),
        "maximum": (2, strictly(greatest)),
        "trunc": (1, whole(math.trunc)),
        "floor": (1, whole(math.floor)),
        "ceil": (1, whole(math.ceil)),
        "rndne": (1, whole(round)),
        "fract": (1, lambda a: min(Fraction(a) % 1, below_one) if math.isfinite(a) else math.nan),
        "frexp_mant": (1, lambda a: math.frexp(a)[0]),
    }
    if size != "f64":
        functions |= {
            "min3_num": (3, least),
            "max3_num": (3, greatest),
            "minimum3": (3, strictly(least)),
            "maximum3": (3, strictly(greatest)),
            "minmax_num": (3, lambda a, b, c: greatest(least(a, b), c)),
            "maxmin_num": (3, lambda a, b, c: least(greatest(a, b), c)),
            "minimummaximum": (3, strictly(lambda a, b, c: greatest(least(a, b), c))),
            "maximumminimum": (3, strictly(lambda a, b, c: least(greatest(a, b), c))),
        }
    for name, (count, function) in functions.items():
        check("gfx1201", f"v_{name}_{size}", kind, [kind] * count, function)

    cases = [(code, power % 2**32) for (code,), power in zip(cases_of(kind), itertools.cycle(range(-40, 40, 3)))]
    got = each_lane("gfx942", text_of(f"v_ldexp_{size}", kind.bits, kind.bits, 32), [kind.bits, 32], cases, kind.bits)
    expected = [kind.code(product(kind.value(code), 2.0 ** ((n + 64) % 2**32 - 64))) for code, n in cases]
    assert kind.plain(got) == kind.plain(expected)
    bits = min(kind.bits, 32)
    got = each_lane("gfx942", text_of(f"v_frexp_exp_i{bits}_{size}", 32, kind.bits), [kind.bits], cases, bits)
    assert got == [math.frexp(kind.value(code))[1] % 2**bits for code, _ in cases]


def test_a_signalling_nan_wins_only_in_ieee_mode():
    for ieee, expected in (1, 0x7FC00001), (0, 0x3F800000):
        assert each_lane("gfx942", "v_max_f32 v20, v2, 1.0", [32], [(0x7F800001,)], ieee_mode=ieee) == [expected]


def test_medians():
    cases = [tuple(map(F32.code, each)) for each in itertools.product([-2, 1, 3], repeat=3)]
    got = each_lane("gfx942", "v_med3_f32 v20, v2, v4, v6", [32] * 3, cases)
    assert got == [sorted(each, key=F32.value)[1] for each in cases]


def test_denormal_modes_and_unfused_products():
    def add(a, b):
        return flushed(F32.value(F32.code(fma(flushed(a), 1, flushed(b)))))

    def mad(a, b, c):
        return add(F32.value(F32.code(product(flushed(a), flushed(b)))), c)

    check("gfx906", "v_add_f32", F32, [F32] * 2, add, float_denorm_mode_32=0)
    check("gfx906", "v_mad_f32", F32, [F32] * 3, mad)
    check("gfx906", "v_mul_legacy_f32", F32, [F32] * 2, lambda a, b: product(a, b) if a and b else 0)


@pytest.mark.parametrize("size", ["f32", "f64"])
def test_the_compilers_division_is_correctly_rounded(size):
    kind = FORMATS[size]
    n, d, s, r, e, t, q = (f"v[{i}:{i + 1}]" if size == "f64" else f"v{i}" for i in (2, 4, 6, 8, 10, 12, 20))
    refine = f"v_fma {e}, -{s}, {r}, 1.0\nv_fma {r}, {e}, {r}, {r}\n"
    remainder = f"v_fma {e}, -{s}, {q}, {t}\n"
    body = (
        f"v_div_scale {s}, s[8:9], {d}, {d}, {n}\nv_rcp {r}, {s}\n{refine * (2 if size == 'f64' else 1)}"
        f"v_div_scale {t}, vcc, {n}, {d}, {n}\nv_mul {q}, {t}, {r}\n{remainder}"
        + (f"v_fma {q}, {e}, {r}, {q}\n{remainder}" if size == "f32" else "")
        + f"v_div_fmas {q}, {e}, {r}, {q}\nv_div_fixup {q}, {q}, {d}, {n}"
    )
    body = "\n".join(line.replace(" ", f"_{size} ", 1) for line in body.splitlines())

    def divide(a, b):
        if a and b and math.isfinite(a) and math.isfinite(b):
            return Fraction(a) / Fraction(b)
        return a / b if b else a * math.copysign(math.inf, b)

    for count in range(1018, 1024):
        cases = cases_of(kind, kind, count=count)
        got = each_lane("gfx942", body, [kind.bits] * 2, cases, kind.bits)
        assert kind.plain(got) == kind.plain(kind.code(divide(kind.value(a), kind.value(b))) for a, b in cases)


@pytest.mark.parametrize("size", ["f16", "bf16", "f32"])
def test_transcendentals_are_within_one_unit(size):
    kind = FORMATS[size]
    cases = [(kind.code(n / 7.3),) for n in range(1, 65)]
    functions = {
        "rcp": lambda a: 1 / a,
        "rsq": lambda a: a**-0.5,
        "sqrt": math.sqrt,
        "exp": lambda a: 2**a,
        "log": math.log2,
        "tanh": math.tanh,
        "sin": lambda a: round(math.sin(math.tau * a), 13) + 0.0,
        "cos": lambda a: round(math.cos(math.tau * a), 13) + 0.0,
    }
    for name, function in functions.items():
        got = each_lane("gfx1250", f"v_{name}_{size} v20, v2", [32], cases, kind.bits)
        expected = [function(kind.value(a)) for (a,) in cases]
        assert [kind.value(code) for code in got] == pytest.approx(expected, rel=2.0**-kind.fraction), name


def test_the_parts_of_two_over_pi_add_up():
    got = each_lane("gfx942", "v_trig_preop_f64 v[20:21], 1.0, v2", [32], [(0,), (1,)], 64)
    exact = Fraction("0.6366197723675813430755350534900574481378")
    assert 0 <= exact - sum(Fraction(F64.value(code)) for code in got) < 2**-106


@pytest.mark.parametrize("size", ["f16", "f32", "f64"])
def test_comparisons_and_classes(size):
    kind = FORMATS[size]
    relations = {name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ge")}
    relations |= {"lg": lambda a, b: a < b or a > b, "o": lambda a, b: a == a and b == b, "f": lambda a, b: False}
    cases = cases_of(kind, kind)
    operands = text_of("", 32, kind.bits, kind.bits).replace("v20", "vcc")
    for name, holds in relations.items():
        for negated, spelt in enumerate([name, {"o": "u", "f": "tru"}.get(name, "n" + name)]):
            body = f"v_cmp_{spelt}_{size}{operands}\nv_cndmask_b32 v20, 0, 1, vcc"
            expected = [holds(kind.value(a), kind.value(b)) != negated for a, b in cases]
            assert each_lane("gfx942", body, [kind.bits] * 2, cases) == expected, spelt

    positive = [0, 1, kind.code(1), kind.largest + 1]
    classes = [kind.largest + 2, kind.sign - 1, *(code | kind.sign for code in reversed(positive)), *positive]
    cases = [(code, 1 << bit) for code in classes for bit in range(10)]
    body = text_of(f"v_cmp_class_{size}", 32, kind.bits, 32).replace("v20", "vcc") + "\nv_cndmask_b32 v20, 0, 1, vcc"
    assert each_lane("gfx942", body, [kind.bits, 32], cases) == [i // 10 == i % 10 for i in range(100)]


def test_conversions_to_and_from_integers():
    for size, bits in ("f16", 16), ("f32", 32), ("f64", 32):
        kind = FORMATS[size]
        for letter, low in ("i", -(2 ** (bits - 1))), ("u", 0):
            cases = cases_of(kind)
            got = each_lane("gfx942", text_of(f"v_cvt_{letter}{bits}_{size}", 32, kind.bits), [kind.bits], cases, bits)
            values = [kind.value(a) for (a,) in cases]
            assert got == [int(min(max(a, low), low + 2**bits - 1)) % 2**bits if a == a else 0 for a in values]
            cases = [(a % 2**bits,) for (a,) in cases]
            got = each_lane("gfx942", text_of(f"v_cvt_{size}_{letter}{bits}", kind.bits, 32), [32], cases, kind.bits)
            assert got == [kind.code((a - low) % 2**bits + low) for (a,) in cases]


@pytest.mark.parametrize(
    ("processor", "body", "sources", "expected"),
    [
        ("gfx942", "v_cvt_f32_ubyte2 v20, v2", [0x01020304], 2.0),
        ("gfx942", "v_cvt_off_f32_i4 v20, v2", [9], -0.4375),
        ("gfx942", "v_cvt_flr_i32_f32 v20, v2", [-1.25], 0xFFFFFFFE),
        ("gfx942", "v_cvt_rpi_i32_f32 v20, v2", [2.5], 3),
        ("gfx942", "v_cvt_pknorm_i16_f32 v20, v2, v4", [-2.0, 0.25], 0x20008001),
        ("gfx942", "v_cvt_pknorm_u16_f32 v20, v2, v4", [-2.0, 1.0], 0xFFFF0000),
        ("gfx942", "v_cvt_pk_i16_i32 v20, v2, v4", [0x12345, 0xFFFFFFFE], 0xFFFE7FFF),
        ("gfx942", "v_pack_b32_f16 v20, v2, -v4 op_sel:[1,0,0]", [0x3C000000, 0x4000], 0xC0003C00),
        ("gfx942", "v_cubeid_f32 v20, v2, v4, v6", [1.0, -3.0, 2.0], 3.0),
        ("gfx942", "v_cubetc_f32 v20, v2, v4, v6", [1.0, -3.0, 2.0], -2.0),
        ("gfx942", "v_div_fixup_f16 v20, v2, v4, v6", [0x3C00, 0x8000, 0x4000], 0xFC00),
        (
            "gfx942",
            "v_fma_mix_f32 v20, -v2, |v4|, v6 op_sel:[1,0,0] op_sel_hi:[1,1,0]",
            [0x40000000, 0xC200, 1.0],
            -5.0,
        ),
        ("gfx942", "v_fma_mix_f32 v20, v2, 2.0, 1.0 op_sel_hi:[0,1,0]", [3.0], 7.0),
        ("gfx942", "v_mov_b32 v20, 7\nv_fma_mixhi_f16 v20, v2, v2, v2", [2.0], 0x46000007),
        ("gfx942", "v_mov_b32 v20, v2\nv_fma_mixlo_f16 v20, v2, v2, v2 clamp", [2.0], 0x40003C00),
        ("gfx900", "v_mad_mix_f32 v20, v2, v4, v4 op_sel_hi:[1,0,0]", [0x4000, 3.0], 9.0),
        ("gfx900", "v_mad_f16 v20, v2, v2, v4", [0x3C01, 0xBC02], 0),
        ("gfx942", "v_dot2_f32_f16 v20, v2, v4, v6", [0x42004000, 0x45004400, 1.0], 24.0),
        ("gfx942", "v_dot2_f32_f16 v20, v2, v4, v6 neg_hi:[1,0,0]", [0x42004000, 0x45004400, 1.0], -6.0),
        ("gfx942", "v_mov_b32 v20, 1.0\nv_dot2c_f32_f16 v20, v2, v4", [0x42004000, 0x45004400], 24.0),
        ("gfx90a", "v_dot2_f32_f16 v20, v2, v4, 0", [1, 0x3C00], 0),
        ("gfx1100", "v_dot2_f32_bf16 v20, v2, v4, v6", [0x40404000, 0x40A04080, 1.0], 24.0),
        ("gfx1201", "v_dot2_f16_f16 v20, v2, v4, v6", [0x42004000, 0x45004400, 0x3C00], 0x4E00),
        ("gfx1201", "v_dot4_f32_fp8_bf8 v20, v2, v4, v6 neg_lo:[0,0,1]", [0x38404400, 0x3C404400, 1.0], 16.0),
        ("gfx1250", "v_pk_add_max_i16 v20, v2, v2, v4", [0x7000FFFE, 0x0001FFFD], 0x7FFFFFFD),
        ("gfx1250", "v_pk_add_min_u16 v20, v2, v2, v4", [0x90000002, 0xFFFE0009], 0xFFFE0004),
        ("gfx942", "v_dot4_i32_i8 v20, v2, v4, 1", [0xFF020304, 0x05FF0101], 1),
        ("gfx942", "v_dot4_u32_u8 v20, v2, v2, -2 clamp", [0x0202], 0xFFFFFFFF),
        ("gfx942", "v_dot8_i32_i4 v20, v2, v4, 0", [0xF0000002, 0x30000007], 11),
        ("gfx942", "v_dot2_i32_i16 v20, v2, v4, 9", [0xFFFF0002, 0x00030004], 14),
        ("gfx1100", "v_dot4_i32_iu8 v20, v2, v2, 0 neg_lo:[1,0,0]", [0xFF], 0xFFFFFF01),
        ("gfx1201", "s_mov_b32 s8, 2.0\ns_fmaak_f32 s8, s8, s8, 0x40400000\nv_mov_b32 v20, s8", [0], 7.0),
        ("gfx1201", "s_cmp_nge_f32 1.0, 2.0\ns_cselect_b32 s8, 5, 6\nv_mov_b32 v20, s8", [0], 5),
        ("gfx1201", "s_cvt_hi_f32_f16 s8, 0x42000000\nv_s_exp_f32 s8, s8\nv_mov_b32 v20, s8", [0], 8.0),
        ("gfx1201", "v_mov_b32 v20, 1\nv_cmpx_lt_f32 1.0, v2\nv_mov_b32 v20, 2\ns_mov_b32 exec_lo, 1", [0.5], 1),
    ],
)
def test_worked_examples(processor, body, sources, expected):
    *case, expected = (F32.code(each) if isinstance(each, float) else each for each in [*sources, expected])
    assert each_lane(processor, body, [32] * len(case), [case]) == [expected]


@pytest.mark.parametrize("size", ["f16", "f32"])
def test_scalar_instructions_give_what_vector_ones_do(size):
    unary = [f"{name}_{size}" for name in ("trunc", "floor", "ceil", "rndne")]
    unary += ["cvt_f16_f32", "cvt_f32_f16", "cvt_f32_i32", "cvt_f32_u32", "cvt_i32_f32", "cvt_u32_f32"]
    binary = [f"{name}_{size}" for name in ("add", "sub", "mul", "fmac", "min_num", "max_num", "minimum", "maximum")]
    pairs = [(f"s_{name} s10, s8", f"v_{name} v10, v2") for name in unary]
    pairs += [
        (f"v_s_{name}_{size} s10, s8", f"v_{name}_{size} v10, v2") for name in ("exp", "log", "rcp", "rsq", "sqrt")
    ]
    pairs += [(f"s_{name} s10, s8, s9", f"v_{name} v10, v2, v3") for name in [*binary, "cvt_pk_rtz_f16_f32"]]
    for relation in ["lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt"]:
        scalar = f"s_cmp_{relation}_{size} s8, s9\ns_cselect_b32 s10, 1, 0"
        pairs.append((scalar, f"v_cmpx_{relation}_{size} v2, v3\nv_mov_b32 v10, 1\ns_mov_b32 exec_lo, 1"))
    lines = ["v_readfirstlane_b32 s8, v2\nv_readfirstlane_b32 s9, v3"]
    for i, (scalar, vector) in enumerate(pairs):
        lines += ["s_mov_b32 s10, 0\nv_mov_b32 v10, 0", scalar, vector]
        lines += [f"v_mov_b32 v{20 + 2 * i}, s10\nv_mov_b32 v{21 + 2 * i}, v10"]
    for a, b in (2.75, -1.5), (0.3, 0.3), (5, 7):
        inputs = {2: [FORMATS[size].code(a)], 3: [FORMATS[size].code(b)]}
        rows = execute("gfx1201", "\n".join(lines), inputs, range(20, 20 + 2 * len(pairs)))
        assert rows[::2] == rows[1::2]


def check_pairs(processor, name, kind, count, function, suffix=""):
    halves = cases_of(*[kind] * 2 * count)
    cases = [[case[i] | case[count + i] << kind.bits for i in range(count)] for case in halves]
    sizes = [2 * kind.bits] * count
    got = each_lane(processor, text_of(name, sizes[0], *sizes) + suffix, sizes, cases, sizes[0])
    for side in 0, 1:
        expected = [kind.code(function(*map(kind.value, case[side * count :][:count]))) for case in halves]
        assert kind.plain(pair >> side * kind.bits & (2 * kind.sign - 1) for pair in got) == kind.plain(expected), name


def test_pairs_of_floats():
    for processor, size in ("gfx942", "f16"), ("gfx942", "f32"), ("gfx1250", "bf16"):
        check_pairs(processor, f"v_pk_fma_{size}", FORMATS[size], 3, fma)
        check_pairs(processor, f"v_pk_mul_{size}", FORMATS[size], 2, product)
        negated = " neg_lo:[0,1] neg_hi:[0,1]"
        check_pairs(processor, f"v_pk_add_{size}", FORMATS[size], 2, lambda a, b: fma(a, 1, -b), negated)
    for name, function in ("min", least), ("max", greatest):
        check_pairs("gfx1250", f"v_pk_{name}_num_f16", F16, 2, function)
        check_pairs("gfx1250", f"v_pk_{name}_num_bf16", BF16, 2, function)
        check_pairs("gfx1250", f"v_pk_{name}3_num_f16", F16, 3, function)
        check_pairs("gfx1250", f"v_pk_{name}imum_f16", F16, 2, strictly(function))
        check_pairs("gfx1250", f"v_pk_{name}imum3_f16", F16, 3, strictly(function))
    body = "v_pk_mov_b32 v[20:21], v[2:3], v[4:5] op_sel:[1,0]"
    assert each_lane("gfx942", body, [64, 64], [(2 << 32 | 1, 4 << 32 | 3)], 64) == [3 << 32 | 2]

    cases = cases_of(F32, F32)
    for name, kind, rounding in ("pkrtz_f16", F16, TO_ZERO), ("pk_f16", F16, NEAREST), ("pk_bf16", BF16, NEAREST):
        got = each_lane("gfx950", f"v_cvt_{name}_f32 v20, v2, v4", [32, 32], cases)
        expected = (kind.code(F32.value(code), rounding) for case in cases for code in case)
        assert kind.plain(half for pair in got for half in (pair & 0xFFFF, pair >> 16)) == kind.plain(expected)


def test_pairs_of_integers():
    both = {"add": operator.add, "sub": operator.sub, "min": min, "max": max, "mad": lambda a, b, c: a * b + c}
    functions = {
        f"{name}_{kind}16": function for name, function in (both | {"min3": min, "max3": max}).items() for kind in "iu"
    }
    functions |= {"mul_lo_u16": operator.mul, "lshlrev_b16": lambda a, b: b << a % 16}
    functions |= {"lshrrev_b16": lambda a, b: b >> a % 16, "ashrrev_i16": lambda a, b: b >> a % 16}
    cases = cases_of(F32, F32, F32, count=64)
    for name, function in functions.items():
        count, low = 3 if "3" in name or "mad" in name else 2, -32768 if "_i" in name else 0
        for clamp in ["", " clamp"] if name[:3] in ("add", "sub", "mad") else [""]:
            got = each_lane("gfx1250", text_of("v_pk_" + name, *[32] * (count + 1)) + clamp, [32] * 3, cases)
            for shift in 0, 16:
                exact = [function(*(((word >> shift) - low) % 65536 + low for word in case[:count])) for case in cases]
                expected = [(min(max(each, low), low + 65535) if clamp else each) % 65536 for each in exact]
                assert [pair >> shift & 0xFFFF for pair in got] == expected, name + clamp


@pytest.mark.parametrize("name", ["fp8", "bf8"])
@pytest.mark.parametrize("processor", ["gfx942", "gfx950", "gfx1201"])
def test_eight_bit_floats(processor, name):
    kind = format_on(processor, name)
    byte, word = (
        (" src0_sel:BYTE_1", " src0_sel:WORD_1")
        if processor < "gfx99" and processor > "gfx2"
        else (" byte_sel:1", " op_sel:[1,0]")
    )
    expected = F32.plain(F32.code(kind.value(code)) for code in range(256))
    got = each_lane(processor, f"v_cvt_f32_{name} v20, v2{byte}", [32], [(code << 8,) for code in range(256)])
    assert F32.plain(got) == expected
    got = each_lane(
        processor, f"v_cvt_pk_f32_{name} v[20:21], v2{word}", [32], [(code << 24,) for code in range(256)], 64
    )
    assert F32.plain(pair >> 32 for pair in got) == expected

    cases = cases_of(F32, F32)
    body = f"v_mov_b32 v20, 7\nv_cvt_pk_{name}_f32 v20, v2, -v4 op_sel:[0,0,1]"
    got = each_lane(processor, body, [32, 32], cases)
    assert {word & 0xFFFF for word in got} == {7}
    assert kind.plain(word >> 16 & 0xFF for word in got) == kind.plain(kind.code(F32.value(a)) for a, _ in cases)
    assert kind.plain(word >> 24 for word in got) == kind.plain(kind.code(-F32.value(b)) for _, b in cases)
    large = [(F32.code(1e9), F32.code(math.inf))]
    assert each_lane(processor, body, [32, 32], large, fp16_overflow=1)[0] >> 16 == kind.largest * 0x101 | 0x8000


def scaled_conversions():
    for wide in "f32", "f16", "bf16":
        for small in "fp8", "bf8", "fp4":
            yield "gfx950", "pk", 2, wide, small
            yield "gfx950", "pk", 2, small, wide
            yield "gfx1250", "pk8", 8, small, wide
        for small in "fp6", "bf6":
            yield "gfx950", "pk32", 32, wide, small
            yield "gfx950", "2xpk16" if wide == "f32" else "pk32", 32, small, wide
            yield "gfx1250", "pk16", 16, small, wide


def test_scaled_conversions():
    def registers(first, bits):
        return f"v[{first}:{first + (bits - 1) // 32}]"

    random = Random(1)
    for processor, packing, count, to, source in scaled_conversions():
        result, kind = FORMATS[to], FORMATS[source]
        ways = 2 if source == "f32" and processor == "gfx950" else 1
        codes = [code if math.isfinite(kind.value(code)) else 0 for code in kind.samples(random, count)]
        inputs, operands, bits = {2: [F32.code(5.0)]}, [registers(64, count * result.bits)], count // ways * kind.bits
        for way in range(ways):
            packed = sum(code << i * kind.bits for i, code in enumerate(codes[way::ways]))
            inputs |= {8 + 16 * way + i: [packed >> 32 * i & 0xFFFFFFFF] for i in range((bits + 31) // 32)}
            operands.append(registers(8 + 16 * way, bits))
        body = f"v_cvt_scalef32_{packing}_{to}_{source} {', '.join(operands)}, v2"
        rows = execute(processor, body, inputs, range(64, 64 + (count * result.bits + 31) // 32))
        packed = sum(row[0] << 32 * i for i, row in enumerate(rows))
        got = [packed >> i * result.bits & (2 * result.sign - 1) for i in range(count)]
        factor = 4 if result.bits > kind.bits else 0.25
        assert result.plain(got) == result.plain(result.code(kind.value(code) * factor) for code in codes), body

    body = "v_mov_b32 v20, -1\nv_cvt_scalef32_pk_fp4_f32 v20, 1.0, 2.0, 1.0 op_sel:[0,0,1,0]"
    assert each_lane("gfx950", body, [32], [(0,)]) == [0xFFFF42FF]
    body = "v_cvt_scalef32_f16_fp8 v20, v2, 2.0 op_sel:[0,1,1]"
    assert each_lane("gfx950", body, [32], [(0x380000,)]) == [0x40000000]


def test_what_has_no_meaning_is_an_error():
    for body in "v_cvt_sr_fp8_f32 v20, v2, v2", "v_cvt_f32_fp8 v20, v2 clamp":
        with pytest.raises(wavesmith.Error, match=body.split()[0]):
            each_lane("gfx1250", body, [32], [(0,)])
