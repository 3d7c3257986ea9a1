"""What the user reads when an instruction is refused."""

import re
from pathlib import Path

BOTH_WAYS = True
SOURCE = Path(__file__).with_name("refused_instructions.s")


def test_each_line_gets_one_error_and_the_messages_are_as_recorded(wavesmith, golden):
    messages = ""
    for command, lines in re.findall(r"^; ((?:as|mc) .*)\n((?:\w.*\n)+)", SOURCE.read_text(), re.MULTILINE):
        Path("k.s").write_text(lines)
        errors = wavesmith(*command.split(), "k.s", "-o", "k.bin", status=1).stderr
        refused = [int(number) for number in re.findall(r"^k\.s:(\d+):\d+: error: ", errors, re.MULTILINE)]
        assert refused == list(range(1, lines.count("\n") + 1)), command
        # Without line numbers, a new case does not change the record of the others.
        messages += f"; {command}\n" + re.sub(r"^k\.s:\d+:", "", errors, flags=re.MULTILINE) + "\n"
    golden("instruction_errors.txt", messages)
