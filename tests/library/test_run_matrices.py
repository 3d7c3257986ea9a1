"""Every matrix instruction, against a product of the matrices laid out as the guides say.

The elements are small whole numbers, so that the order of a sum does not matter.
"""

import json
import operator
from random import Random

import pytest
from arithmetic import FORMATS, execute, format_on
from matrix_reference import NAME, PROCESSORS, Matrices, has_no_layout

import wavesmith

FIRST = {"A": 8, "B": 24, "C": 40, "D": 72, "index": 2, "Ascale": 4, "Bscale": 6}
SMALL_FORMATS = ["fp8", "bf8", "fp6", "bf6", "fp4"]


class Product:
    """Random matrices in their registers."""

    def __init__(self, matrices):
        self.matrices, self.random = matrices, Random(matrices.name)
        self.lanes = {part: [0] * matrices.wave for part in FIRST}
        self.sizes, self.values = {}, {}
        for part in "ABCD" if not matrices.scale_run else [*"ABCD", "Ascale", "Bscale"]:
            self.fill(part)
        self.columns = {key: key[2] for key in self.values["A"]}
        if matrices.is_sparse:
            self.choose_columns()

    def code(self, part, value):
        kind = format_on(self.matrices.processor, self.matrices.types.get(part))
        return kind.code(value) if kind else 126 + value.bit_length() if "scale" in part else value

    def fill(self, part):
        places, bits = self.matrices.places(part), self.matrices.bits(part)
        is_unsigned = self.matrices.types.get(part, "").startswith("iu") and part == "B"
        choices = [1, 2, 4] if "scale" in part else range(16) if is_unsigned else range(-3, 4)
        codes = {value: self.code(part, value) % 2**bits for value in choices}
        self.values[part] = dict(zip(places, self.random.choices(choices, k=len(places)), strict=True))
        for key, (lane, bit) in places.items():
            self.lanes[part][lane] |= codes[self.values[part][key]] << bit
        self.sizes[part] = (max(bit for _, bit in places.values()) + bits + 31) // 32
        if self.matrices.processor == "gfx1100" and part in "AB":
            self.lanes[part] = self.lanes[part][:16] * (self.matrices.wave // 16)

    def choose_columns(self):
        chosen = []
        for key, (lane, bit) in self.matrices.places("A").items():
            chosen = chosen or sorted(self.random.sample(range(4), 2))
            self.columns[key] = key[2] // 2 * 4 + chosen[0]
            self.lanes["index"][lane] |= chosen.pop(0) << bit // self.matrices.bits("A") * 2
        self.sizes["index"] = 1

    def expected(self):
        matrices, values = self.matrices, self.values

        def scaled(part, block, row, column):
            key = (
                (block, row, column // (matrices.scale_run or 1))
                if part == "A"
                else (block, row // (matrices.scale_run or 1), column)
            )
            return values[part][block, row, column] * (values[part + "scale"][key] if matrices.scale_run else 1)

        result = {}
        for block in range(matrices.blocks):
            b = [[scaled("B", block, k, j) for k in range(matrices.k)] for j in range(matrices.n)]
            for i in range(matrices.m):
                a = [0] * matrices.k
                for k in range(matrices.depth("A")):
                    a[self.columns[block, i, k]] = scaled("A", block, i, k)
                for j in range(matrices.n):
                    result[block, i, j] = values["C"][block, i, j] + sum(map(operator.mul, a, b[j]))
        return result

    def run(self, suffix="", **descriptor):
        matrices = self.matrices
        first = FIRST | ({"D": FIRST["C"]} if matrices.is_sparse else {})
        parts = ["D", "A", "B", "index" if matrices.is_sparse else "C"] + ["Ascale", "Bscale"] * bool(
            matrices.scale_run
        )
        numbers = {part: range(first[part], first[part] + size) for part, size in self.sizes.items()}
        in_agprs = ("C", "D") if matrices.processor == "gfx908" else ()
        operands = [f"{'a' if part in in_agprs else 'v'}[{numbers[part][0]}:{numbers[part][-1]}]" for part in parts]
        lines = [f"{matrices.name} {', '.join(operands)} {suffix}"]
        if in_agprs:
            lines = [f"v_accvgpr_write_b32 a{n}, v{n}" for n in numbers["C"]] + lines
            lines += [f"v_accvgpr_read_b32 v{n}, a{n}" for n in numbers["D"]]
        inputs = {
            number: [lane >> 32 * i & 0xFFFFFFFF for lane in self.lanes[part]]
            for part in self.sizes.keys() - {"D"}
            for i, number in enumerate(numbers[part])
        }
        rows = execute(matrices.processor, "\n".join(lines), inputs, numbers["D"], matrices.wave, **descriptor)
        lanes = [sum(word << 32 * i for i, word in enumerate(lane)) for lane in zip(*rows, strict=True)]
        return {
            key: lanes[lane] >> bit & (2 ** matrices.bits("D") - 1) for key, (lane, bit) in matrices.places("D").items()
        }

    def check(self, suffix=""):
        expected = self.expected()
        codes = {value: self.code("D", value) % 2 ** self.matrices.bits("D") for value in set(expected.values())}
        is_right = self.run(suffix) == {key: codes[value] for key, value in expected.items()}
        assert is_right, (self.matrices.name, self.matrices.wave, suffix)


def ways_to_write(name, processor):
    if "f8f6f4" not in name:
        yield ("fp8", "fp8"), "neg_lo:[1,0,0]" if "_iu" in name else ""
        return
    for a, b in (0, 4), (2, 1), (4, 3):
        names = SMALL_FORMATS[a], SMALL_FORMATS[b]
        named = f"matrix_a_fmt:MATRIX_FMT_{names[0].upper()} matrix_b_fmt:MATRIX_FMT_{names[1].upper()}"
        yield names, f"cbsz:{a} blgp:{b}" if processor == "gfx950" else named


@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_instruction_multiplies(run, build, processor):
    listed = run(build / "wavesmith", "isa", f"-mcpu={processor}", "--json", "v_*ma*x*x*").stdout
    count = 0
    for each in json.loads(listed)["instructions"]:
        name, registers = each["name"], each["forms"][0]["operands"][0]["wave64_registers"]
        if not NAME.match(name) or has_no_layout(name, processor):
            continue
        for wave in [64] if processor.startswith("gfx9") else [32] if processor == "gfx1250" else [32, 64]:
            for formats, suffix in ways_to_write(name, processor):
                Product(Matrices(name, processor, wave, registers, formats)).check(suffix)
                count += 1
    assert count >= 12


def test_broadcasts():
    product = Product(Matrices("v_mfma_f32_16x16x1_4b_f32", "gfx942", 64, 16))
    a, b = product.values["A"], product.values["B"]
    product.values["A"] = {(block, i, k): a[1, i, k] for block, i, k in a}
    product.values["B"] = {(block, k, j): b[(block + 1) % 4, k, j] for block, k, j in b}
    product.check("cbsz:2 abid:1 blgp:3")
    with pytest.raises(wavesmith.Error, match="cbsz:1"):
        product.run("cbsz:1")


def test_signs_and_sets_of_indices():
    product = Product(Matrices("v_wmma_f32_16x16x16_f16", "gfx1201", 32, 8))
    product.values["A"] = {key: -value if key[2] % 2 else value for key, value in product.values["A"].items()}
    product.values["C"] = {key: abs(value) for key, value in product.values["C"].items()}
    product.check("neg_hi:[1,0,1]")
    product = Product(Matrices("v_smfmac_f32_16x16x32_f16", "gfx942", 64, 4))
    product.lanes["index"] = [lane << 16 for lane in product.lanes["index"]]
    product.check("abid:2")
    product = Product(Matrices("v_mfma_scale_f32_16x16x128_f8f6f4", "gfx950", 64, 4))
    product.lanes["Bscale"] = [lane << 16 for lane in product.lanes["Bscale"]]
    product.check("op_sel_hi:[0,1,0]")


def test_a_constant_as_c():
    rows = execute("gfx942", "v_mfma_f32_16x16x4_f32 v[8:11], v2, v2, 2.0", {2: [0x3F800000] * 64}, [11])
    assert rows == [[FORMATS["f32"].code(6)] * 64]


def test_what_is_not_known_is_an_error():
    with pytest.raises(wavesmith.Error, match="layout is not known"):
        execute("gfx942", "v_mfma_f64_4x4x4_4b_f64 v[8:9], v[2:3], v[2:3], 0", {2: [0] * 64}, [8])
    with pytest.raises(wavesmith.Error, match="do not repeat"):
        execute("gfx1100", "v_wmma_f32_16x16x16_f16 v[16:23], v[2:9], v[2:9], 0", {2: list(range(32))}, [16])
