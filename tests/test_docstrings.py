"""Every public name has a docstring with an example, and the example prints what the docstring says."""

import doctest
import inspect
import re
from dataclasses import fields
from math import inf

import pytest

import unmaze
from unmaze.graph.distances import Distances
from unmaze.puzzles.sliding.checker import Verdict
from unmaze.puzzles.sliding.routes import Slides
from unmaze.results import Partial, Result


def public_objects():
    yield "unmaze", unmaze
    for name in unmaze.__all__:
        yield name, (thing := getattr(unmaze, name))
        if inspect.isclass(thing):
            for attribute, member in inspect.getmembers(thing):
                function = member.fget if isinstance(member, property) else member
                is_ours = str(getattr(function, "__module__", "")).startswith("unmaze.")
                if is_ours and inspect.isroutine(function) and not attribute.startswith("_"):
                    yield f"{name}.{attribute}", member


PUBLIC = dict(public_objects())
RESULTS = [cls for cls in vars(unmaze.results).values() if inspect.isclass(cls) and issubclass(cls, Result)]


def test_methods_are_among_the_public_objects():
    assert {"Cover.read", "Sliding.solve", "Event.cost"} <= PUBLIC.keys()


@pytest.mark.parametrize("name", PUBLIC)
def test_example(name, compile_after, unoptimized):
    compile_after(inf)  # so that no verb compiles, however busy the machine is
    test = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__ or "", {}, name, None, 0)
    assert any(example.want for example in test.examples), f"{name} has no example with an answer"
    assert doctest.DocTestRunner().run(test).failed == 0


@pytest.mark.parametrize("cls", [*RESULTS, Distances, Partial, Slides, Verdict], ids=lambda cls: cls.__name__)
def test_a_result_names_its_fields(cls):
    common = () if cls in (Result, Partial) else {field.name for field in fields(Result)}
    own = {field.name for field in fields(cls) if field.name[0] != "_"}.difference(common)
    assert own - {*re.findall(r"`(\w+)`", cls.__doc__)} == set()
