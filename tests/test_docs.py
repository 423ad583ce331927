"""The examples in the docs run, and print what the docs say. CONTRIBUTING.md has the kinds of block."""

import doctest
import re
import shlex
from dataclasses import fields
from pathlib import Path

import click
import pytest

import unmaze
from unmaze import cli
from unmaze.results import Partial
from unmaze.runtime.options import CHECKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
PEERS = "aima", "didppy", "networkx", "ortools"
ONLY_PARSED = {"--scheduler", "--checkpoint", "--disk", "--file", "build", "clear"}
"""Words of a command that needs more than a test has, or that would change the tables of other tests."""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(name):
    return (ROOT / name).read_text("utf-8")


@pytest.fixture
def run_page(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_blocks(page, peer=None):
        names = {"__name__": "__docs__"}
        for number, (language, block) in enumerate(
            re.findall(r"^```(\w*)\n(.*?)^```", text_of(page), re.M | re.S)
        ):
            if set(re.findall(r"^(?:import|from) (\w+)", block, re.M)).intersection(PEERS) - {peer}:
                continue
            if language == "python":
                name = re.match(r"# (\w+\.py)\n", block)  # for `unmaze run`
                file = tmp_path / (name[1] if name else f"example{number}.py")
                file.write_text(block, "utf-8")
                exec(compile(block, str(file), "exec"), names)
            elif language == "pycon":
                test = doctest.DocTestParser().get_doctest(block, names, str(page), str(page), 0)
                runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
                assert runner.run(test, clear_globs=False).failed == 0
                names = test.globs
            elif language == "console":
                check_session(run, block)
            elif language == "sh":
                for command in re.findall(r"^(?:uv run )?unmaze (.*)", block.replace("\\\n", ""), re.M):
                    check_command(run, command)
            else:
                assert language in ("", "text", "json"), f"nothing runs a block of {language}"

    return run_blocks


def check_session(run, block):
    for command, shown in re.findall(r"^\$ unmaze (.*)\n((?:[^$].*\n|\n)*)", block, re.M):
        result = run(*words_of(command))
        printed = re.sub(r" +$", "", result.out + result.err, flags=re.M)
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def check_command(run, line):
    words = words_of(line)
    command = parsed(words)
    if answer := re.search(r"# prints (.*)", line):
        assert run(*words).out == f"{answer[1]}\n"
    elif ONLY_PARSED.isdisjoint(words):
        result = run(*words, *["--timeout", 0.1] * ("--timeout" in flags_of(command)))
        assert result.status in (cli.output.DONE, cli.output.STOPPED), (line, result.err)


def words_of(line):
    words = shlex.split(line, comments=True)
    return [str(ROOT / word) if word.startswith(("examples/", "benchmarks/")) else word for word in words]


def parsed(words, command=cli.unmaze):
    """The command that the words name, once it has accepted the rest of them."""
    if isinstance(command, click.Group):
        return parsed(words[1:], command.get_command(None, words[0]))
    return command.make_context(command.name, [*words]).command


def flags_of(command):
    if isinstance(command, click.Group):
        return {
            flag for name in command.list_commands(None) for flag in flags_of(command.get_command(None, name))
        }
    return {flag for param in command.params for flag in param.opts if flag.startswith("--")}


@each_page
def test_examples(page, run_page):
    run_page(page)


@pytest.mark.parametrize("peer", PEERS)
def test_examples_of_another_tool(peer, run_page):
    pytest.importorskip(peer)
    run_page("docs/other-tools.md", peer)


@each_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], path


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", text_of("docs/internals/architecture.md"))
    assert [
        path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "src/unmaze"))
    ] == []


def test_the_reference_has_every_name():
    documented = re.findall(r"`(\w+)", text_of("docs/reference.md"))
    assert {*unmaze.__all__, *CHECKS, *(field.name for field in fields(Partial))} - {*documented} == set()


def test_the_command_line_has_every_flag():
    assert flags_of(cli.unmaze) - {*re.findall(r"--[\w-]+", text_of("docs/command-line.md"))} == set()
