"""Choosing a subcommand, --help and --version."""

import re


def test_version(wavesmith):
    assert re.fullmatch(r"Wavesmith \d+\.\d+\.\d+\n", wavesmith("--version").stdout)


def test_every_listed_command_has_help(wavesmith):
    names = re.findall(r"^  (\w+) ", wavesmith("--help").stdout, re.MULTILINE)
    assert "help" in names
    for name in names:
        text = wavesmith(name, "--help").stdout
        assert text.startswith(f"Usage: wavesmith {name} ")
        assert wavesmith("help", name).stdout == text


def test_no_command_is_bad_usage(wavesmith):
    assert wavesmith(status=2).stderr.startswith("Usage: wavesmith COMMAND")


def test_mistyped_command(wavesmith):
    assert "unknown command 'hellp'; did you mean 'help'?" in wavesmith("hellp", status=2).stderr
