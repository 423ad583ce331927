import ast
import linecache
import subprocess
import sys

import pytest

from unmaze.compiler.syntax.source import NotCompiled, definition

GENERIC = pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters came with Python 3.12")


def load(source, shown=None):
    name = f"<cell {hash((source, shown))}>"
    linecache.cache[name] = 0, None, (shown or source).splitlines(keepends=True), name
    exec(compile(source, name, "exec"), names := {})
    return names["f"]


@pytest.mark.parametrize(
    ("source", "last"),
    [
        ("g, f = lambda x: x + 1, lambda x: x + 2", "x + 2"),
        ("g, f = lambda: 0.0, lambda: -0.0", "-0.0"),
        ("import math\ndef f(x): return math.isqrt(x)", "return math.isqrt(x)"),
        ("def f(x): return inner(outer(f))", "return inner(outer(f))"),
        ("def f(x=lambda: 1) -> 'Later':\n def g(y: int) -> int: return y\n return g", "return g"),
        ("def f():\n class C:\n  def __m(self): return self.__x\n return C", "return C"),
        ("class C:\n def m(self): return self.__x + self.__y__\nf = C.m", "return self._C__x + self.__y__"),
        ("class _C:\n def m(self, __k): return g(__k=__k)\nf = _C.m", "return g(__k=_C__k)"),
        ("class __:\n def m(self): return self.__x\nf = __.m", "return self.__x"),
        ("class C:\n class D:\n  def m(self): return lambda: self.__x\nf = C.D().m()", "self._D__x"),
        ("class C:\n def m(self):\n  global __n\n  def __g(): pass\n  __n = __g\nf = C.m", "_C__n = _C__g"),
        (
            "class C:\n def m(self): return super().m() + __class__.n\nf = C.m",
            "return super().m() + __class__.n",
        ),
        ("class C:\n def m(self): return super(C, self).__m()\nf = C.m", "return super(C, self)._C__m()"),
        pytest.param("def f[T](x: T) -> T: return x", "return x", marks=GENERIC),
        pytest.param("def f[T: int, *U](x=1):\n def g[V](y: T): pass\n return T", "return T", marks=GENERIC),
        pytest.param(
            "class C[T]:\n def m[U](self: U): return self.__x\nf = C.m", "return self._C__x", marks=GENERIC
        ),
    ],
)
def test_the_definition_is_found(source, last):
    body = definition(load(source)).body
    assert ast.unparse(body[-1] if isinstance(body, list) else body) == last


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("def f(x): return x + 1", "1", "1.0"),
        ("def f(*x): return x", "*", "**"),
        ("def f(x, /): return x", ", /", ""),
        ("class C:\n def m(self): return self.__x\nf = C.m", "class C", "class D"),
        ("def f(x): return x", "):", ")"),
    ],
)
def test_source_that_has_changed_is_refused(source, old, new):
    with pytest.raises(NotCompiled, match="load it again"):
        definition(load(source, source.replace(old, new)))


def test_a_function_without_source_is_refused():
    with pytest.raises(NotCompiled, match="cannot be found"):
        definition(eval(compile("lambda: 1", "<nowhere>", "eval")))


@pytest.mark.skipif(sys.version_info < (3, 13), reason="the REPL keeps its source from Python 3.13")
def test_a_function_typed_into_the_repl():
    typed = (
        "import math\ndef f(x):\n    return math.isqrt(x)\n\n"
        "from unmaze.compiler.syntax.source import definition\nprint(definition(f).name)\n"
    )
    assert subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True).stdout == "f\n"
