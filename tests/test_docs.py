"""The examples in the docs run, and print what the docs say."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__docs__"}
    blocks = re.findall(r"^```(python|pycon|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for number, (language, block) in enumerate(blocks):
        if language == "python":
            name = re.match(r"# (\w+\.py)\n", block)  # for `unmaze run`
            file = tmp_path / (name[1] if name else f"example{number}.py")
            file.write_text(block, "utf-8")
            exec(compile(block, str(file), "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        else:
            for command, shown in re.findall(r"^\$ unmaze (.*)\n((?:[^$].*\n|\n)*)", block, re.M):
                result = run(*shlex.split(command))
                printed = re.sub(r" +$", "", result.out + result.err, flags=re.M)
                assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
