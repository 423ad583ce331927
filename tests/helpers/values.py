"""Expressions compiled on their own, and compared with Python on operands that are known only at run time."""

import warnings
from collections import Counter
from unittest.mock import patch

import generated

from unmaze.compiler import pipeline
from unmaze.compiler.assumptions import Assumptions
from unmaze.compiler.context import Context
from unmaze.compiler.marshalling.pickling import Pickler
from unmaze.compiler.marshalling.transfers import Transfer
from unmaze.compiler.program import Program
from unmaze.compiler.types.base import load, split
from unmaze.compiler.types.unions import convert
from unmaze.errors import NotCompiled

HEADER = """
import bisect, math, operator
import numpy as np
from itertools import *
def caught(error, function):
    try:
        return function()
    except error:
        return "caught"
"""


def functions_of(expressions, parameters, header):
    lines = [f"def f{at}({parameters}):\n    return {text}\n" for at, text in enumerate(expressions)]
    source = HEADER + header + "\n" + "".join(lines)
    names = generated.load(source, f"<values {hash(source)}>")
    return [names[f"f{at}"] for at in range(len(expressions))]


def compiled(functions, rows, assumptions):
    def write(user):
        for at, function in enumerate(functions):
            code = Context(user.unit, f"f{at}", Transfer)
            pickler = Pickler(code)
            with code.body(), user.entering(code, function, "moves"):
                row = load(code, user.state, code.register("addresses").load().load())
                result = code.call(function, *split(row))
                pickler.dump(convert(code, result, result.type.general(code.constants)))
            code.register("output").store(pickler.cursor.value)
            code.leave()

    return pipeline.compiled(write, {"state": rows}, assumptions)


def in_python(function, row):
    with warnings.catch_warnings(action="error"):
        try:
            return repr(function(*row))
        except Exception as error:
            return f"raises {error!r}"


def compare(expressions, parameters, rows, header="", assumptions=None):
    """Every answer must be Python's. For each expression: the share that was given back."""
    expressions = [text.strip() for text in expressions.split(";") if text.strip()]
    functions = functions_of(expressions, parameters, header)
    program = compiled(functions, rows, assumptions or Assumptions())
    image, words = program.image_of("state", rows)
    addresses, answered, deoptimized, wrong = image.rows(words), Counter(), Counter(), {}
    for at, (text, function) in enumerate(zip(expressions, functions)):
        for number, row in enumerate(rows):
            expected = in_python(function, row)
            answered[text] += not expected.startswith("raises")
            try:
                (result,) = program.unpickled(program.transfer(f"f{at}", addresses[number : number + 1]))
            except NotCompiled:
                deoptimized[text] += not expected.startswith("raises")
                continue
            if repr(result) != expected:
                wrong.setdefault(text, f"for {row!r} is {expected}, not {result!r}")
    assert not wrong, wrong
    return {text: deoptimized[text] / answered[text] if answered[text] else 1 for text in expressions}


def check(*arguments, most_deoptimized=0.0, **keywords):
    shares = compare(*arguments, **keywords)
    too_often = {text: share for text, share in shares.items() if share > most_deoptimized}
    assert not too_often, too_often


def refusal(expression, parameters, rows, header="", assumptions=None):
    """Why it does not compile, if it does not. No machine code is made."""
    with patch.object(Program, "load"):
        try:
            compiled(functions_of([expression], parameters, header), rows, assumptions or Assumptions())
        except NotCompiled as why:
            return str(why)
