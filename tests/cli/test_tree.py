"""Rules for the source tree itself."""

import re
import shutil
from pathlib import Path

import pytest

STRING = re.compile(r'//[^\n]*|/\*.*?\*/|\'(?:\\.|[^\'\\])+\'|((?:"(?:\\.|[^"\\])*"\s*)+)', re.DOTALL)


def spelt_mnemonics(code, mnemonics):
    """Those in strings that are no message: a message is a sentence, with words that are no operands."""
    for literal in filter(None, STRING.findall(code)):
        words = re.findall(r"\w+", re.sub(r"\\.|%[-.*\d]*\w+", " ", literal))
        is_message = sum(bool(re.fullmatch(r"[a-z]{2,}", word)) for word in words) >= 2
        stems = (re.sub(r"_(e32|e64|sdwa|dpp)$", "", word) for word in words)
        yield from (word for word in stems if word in mnemonics and not is_message)


def test_the_search_tells_code_from_messages():
    code = 'f("s_nop %u\\n"); g("no hazard needs this s_nop"); // "s_nop"\nh("v_nop_e32");'
    assert list(spelt_mnemonics(code, {"s_nop", "v_nop"})) == ["s_nop", "v_nop"]


def test_no_mnemonic_is_spelt_in_c_outside_messages(root):
    rows = "".join(path.read_text() for path in root.glob("isa/opcodes/*.isa"))
    mnemonics = set(re.findall(r"(?:^  |gfx\w+:|alias:)([a-z]+_\w+)", rows, re.MULTILINE))
    assert len(mnemonics) > 2000
    found = {
        str(path.relative_to(root)): names
        for path in root.glob("src/**/*.[ch]")
        if (names := list(spelt_mnemonics(path.read_text(), mnemonics)))
    }
    assert found == {}


def test_a_folder_has_about_twenty_c_files_at_most(root):
    folders = [folder for top in ("src", "cli", "gen") for folder in (root / top).glob("**/")]
    assert [str(folder) for folder in folders if len(list(folder.glob("*.c"))) > 22] == []


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("hazard_groups.isa", "rsq,sqrt", "rsq,sqtr"),
        ("counters.isa", "  s_wait_kmcnt ", "  s_wait_kmnct "),
        ("hazards.isa", '"s_mov_b32 null', '"s_mvo_b32 null'),
        ("modes.isa", "s_set_gpr_idx_off", "s_set_gpr_idx_of"),
    ],
)
@pytest.mark.uninstrumented
def test_a_misspelt_mnemonic_fails_the_build_at_its_line(run, build, root, file, right, wrong):
    path = shutil.copytree(root / "isa", Path("isa")) / file
    text = path.read_text()
    path.write_text(text.replace(right, wrong, 1))
    line = text[: text.index(right) + 1].count("\n") + 1
    said = run(build / "wavesmith-gen", ".", *sorted(Path("isa").rglob("*.isa")), status=1).stderr
    assert said.startswith(f"{path}:{line}: error: ")
