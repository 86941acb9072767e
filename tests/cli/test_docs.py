"""The manual's command lines."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.skipif(not (ROOT / "docs/commands.md").exists(), reason="no manual here")


def test_every_command_line_has_known_options(sparsetune):
    """A last --help ends the command once all before it has been parsed."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    text = "".join(page.read_text() for page in pages).replace("\\\n", " ")
    lines = re.findall(r"^ {4,}(?:- )?(?:build/)?sparsetune (\w[^|&>\n]*)", text, re.MULTILINE)
    assert len(lines) > len(pages)
    for line in lines:
        assert "Usage:" in sparsetune(*shlex.split(line, comments=True), "--help").stdout


def test_the_page_of_commands_has_them_all(sparsetune):
    commands = re.findall(r"^  (\w+) +\S", sparsetune("--help").stdout, re.MULTILINE)
    page = (ROOT / "docs/commands.md").read_text()
    assert commands
    assert [command for command in commands if f"`{command}" not in page] == []


def test_the_page_of_commands_and_the_man_page_have_the_same_variables(sparsetune):
    table = (ROOT / "docs/commands.md").read_text().partition("## Environment")[2]
    in_manual = re.findall(r"^\.B ([A-Z]+_\w+)$", sparsetune("--man-page").stdout, re.MULTILINE)
    assert "SPARSETUNE_PROFILE" in in_manual
    assert set(re.findall(r"`([A-Z]+_\w+)`", table)) == set(in_manual)
