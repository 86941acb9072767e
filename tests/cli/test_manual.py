"""The man page and bash's completion, each against the program's help."""

import re
import shutil
import subprocess

import pytest

# What bash does at a tab, for the words that follow the script's name. It prints the candidates,
# and then the kind of file name that bash was asked to add.
TAB = """
source "$0"; COMP_WORDS=(sparsetune "$@"); COMP_CWORD=$#
compopt() { kind="<$2>"; }
_sparsetune sparsetune "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" $kind
"""


@pytest.fixture(scope="module")
def helps(program):
    names = re.findall(r"^  ([a-z]+)  ", program("--help").stdout, re.MULTILINE)
    assert "bench" in names
    return {name: program(name, "--help").stdout for name in names}


@pytest.fixture(scope="module")
def complete(program, tmp_path_factory):
    script = tmp_path_factory.mktemp("completion") / "sparsetune"
    script.write_text(program("--bash-completion").stdout)
    return lambda *words: set(
        subprocess.check_output(["bash", "-c", TAB, script, *words], text=True).split()
    )


def test_the_man_page_has_every_word_of_every_commands_help(program, helps):
    if not shutil.which("groff"):
        pytest.skip("there is no groff")
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=300n"],
        input=program("--man-page").stdout,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert done.stderr == ""
    page = " ".join(done.stdout.split())
    for text in helps.values():
        assert " ".join(text.replace("Usage:", "").replace("Options:", "").split()) in page


def test_completion_offers_every_command_and_option(complete, helps):
    assert complete("") == {*helps, "help"}
    assert complete("help", "") == set(helps)
    for name, text in helps.items():
        assert complete(name, "--") == {
            *re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE),
            "--help",
        }


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["be"], {"bench"}),
        (["--v"], {"--version"}),
        (["bench", ""], {"<default>"}),
        (["bench", "@q"], {"@quick", "<default>"}),
        (["bench", "--device", "c"], {"cpu", "cuda"}),
        (["bench", "--precision", "=", "f"], {"f16", "f32", "f64"}),
        (["bench", "--kernels", "csr5"], {"csr5"}),
        (["bench", "--op", "a"], {"assembly"}),
        (["select", "--op", ""], {"spmv", "spmm", "sddmm", "sptrsv"}),
        (["solve", "--method", ""], {"cg", "bicgstab", "gmres", "lobpcg"}),
        (["compare", "--format", "j"], {"junit", "json"}),
        (["export", "--format", ""], {"csv", "json"}),
        (["bench", "--samples", ""], set()),
        (["tune", "--db", "r"], {"<default>"}),
        (["report", "--out", ""], {"<dirnames>"}),
        (["nonsense", ""], set()),
    ],
)
def test_completion_suits_the_place(complete, words, offered):
    assert complete(*words) == offered
