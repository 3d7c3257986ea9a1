"""What an instruction's operands say that it reads and writes."""

import pytest

from wavesmith import Instruction, OperandFlag, OperandKind, SpecialRegister

BOTH = OperandFlag.READ | OperandFlag.WRITTEN


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("v_mov_b32_dpp v1, v2 row_shr:1", BOTH),
        ("v_mov_b32_dpp v1, v2 row_shr:1 bound_ctrl:1", OperandFlag.WRITTEN),
        ("v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", BOTH),
        ("v_mov_b32_sdwa v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", OperandFlag.WRITTEN),
        ("v_mov_b32 v1, v2", OperandFlag.WRITTEN),
    ],
)
def test_a_partial_write_reads_its_register(text, flags):
    assert Instruction.parse(text, "gfx942").operands[0].flags == flags


@pytest.mark.parametrize(
    ("text", "registers"),
    [
        ("ds_read_b32 v1, v2", ["EXEC_LO"]),
        ("ds_read_b32 v1, v2 gds", ["EXEC_LO", "M0"]),
        ("scratch_load_dword v1, v2, off", ["EXEC_LO", "FLAT_SCRATCH_LO"]),
    ],
)
def test_implicit_reads(text, registers):
    operands = Instruction.parse(text, "gfx900").operands
    implicit = [each for each in operands if each.flags == OperandFlag.READ | OperandFlag.IMPLICIT]
    assert {each.kind for each in implicit} == {OperandKind.SPECIAL}
    assert [SpecialRegister(each.index).name for each in implicit] == registers
