"""An assembler and disassembler for AMD GPUs.

>>> assemble("s_endpgm", "gfx1201", output="raw").hex()
'0000b0bf'
>>> [str(instruction) for instruction in decode(bytes.fromhex("0000b0bf"), "gfx1201")]
['s_endpgm']
"""

from . import _native
from ._code_object import CodeObject, Kernel
from ._errors import Diagnostic, Error, SourceWarning
from ._instruction import Instruction, Operand, OperandFlag, OperandKind, SpecialRegister, Trait, decode
from ._program import assemble, check, disassemble, extract
from ._target import Target, processors

__version__ = _native.to_text(_native.library.ws_version())
__all__ = [
    "CodeObject",
    "Diagnostic",
    "Error",
    "Instruction",
    "Kernel",
    "Operand",
    "OperandFlag",
    "OperandKind",
    "SourceWarning",
    "SpecialRegister",
    "Target",
    "Trait",
    "assemble",
    "check",
    "decode",
    "disassemble",
    "extract",
    "processors",
]
