"""Backtracking around a user's functions.

    levels     one for each depth: │ index │ count │ end │ children │ arena │
    children   the states of every level, one level's after another's
    arena      what those states point to; a level notes how much was in use once its children were made

`index` is the next child to visit, and `end`, unless it is 0, the one to stop before.
Both are 0 in every level not in use. So a task is opened by writing its
path into the indices, and its bounds into `end`, before the search goes down.
"""

import ctypes
from typing import Any

from ...runtime.tree import Want
from .. import kinds
from ..context import NODE_FUEL, Context, Doubt
from ..machine import Word
from ..operations.values import Value, load, offset, store
from ..program import Functions
from .pickling import Pickler

INDEX, COUNT, END, CHILDREN, ARENA = range(5)
LEVEL_WORDS = 5
PAUSED, DONE, AT_GOAL, ENDLESS = range(4)
NAMES = """
    arena arena_end children children_end levels levels_end output output_end
    depth deepest may_cut budget nodes found cut
"""


class Registers(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in NAMES.split()]


def backtrack(want: Want, code: Context, user: Functions) -> list[Any]:
    """Write the search, and return the pickler's `makers`."""
    given = {name: code.register(name).load() for name in NAMES.split()}
    level = code.cell(given["levels"] + given["depth"] * (8 * LEVEL_WORDS))
    deepest = given["levels"] + given["deepest"] * (8 * LEVEL_WORDS)
    nodes, found, spent = (code.cell(code.word(0, 64)) for _ in range(3))
    pickler = Pickler(code, [])
    written = code.cell(pickler.cursor.value)
    words = kinds.size(user.state)

    def field(name: int) -> Word:
        return level.value + 8 * name

    def visit(state: Value) -> None:
        with code.block() as visited:
            with code.when(user.goal(state)):
                if want == "first":
                    code.stop(AT_GOAL)
                if want == "all":
                    pickler.dump(state)
                    written.value = pickler.cursor.value
                found.value += 1
                field(INDEX).store(field(INDEX).load() + 1)
                code.jump(visited)
            first = offset(code, field(CHILDREN).load(), field(COUNT).load(), words)
            count = code.cell(code.word(0, 64))

            def keep(child: Value) -> None:
                code.guard(offset(code, first, count.value + 1, words) <= given["children_end"], Doubt.ROOM)
                store(code, child, first, count.value)
                count.value += 1

            user.moves(state, keep)
            code.guard(level.value < given["levels_end"], Doubt.ROOM)
            code.stop_if((count.value > 0) & (level.value >= deepest) & given["may_cut"].equals(0), ENDLESS)
            field(INDEX).store(field(INDEX).load() + 1)
            code.jump_if(count.value.equals(0), visited)
            with code.when(level.value >= deepest):
                code.register("cut").store(1)
                code.jump(visited)
            level.value += 8 * LEVEL_WORDS
            for name, value in (COUNT, count.value), (CHILDREN, first), (ARENA, code.top.value):
                field(name).store(value)

    with code.body():
        store(code, user.start(), given["children"])
        with code.loop():
            code.stop_if((nodes.value >= given["budget"]) | (spent.value > NODE_FUEL // 4), PAUSED)
            code.stop_if(written.value - given["output"] > 1 << 17, PAUSED)
            code.fuel.value, code.top.value = NODE_FUEL, field(ARENA).load()
            state = load(code, user.state, field(CHILDREN).load(), field(INDEX).load())
            visit(user.shaped(state, user.problem.start))
            nodes.value += 1
            spent.value += code.word(NODE_FUEL + 1, 64) - code.fuel.value
            with code.loop() as settled:
                index = field(INDEX).load()
                code.jump_if((index < field(COUNT).load()) & ~(field(END).load() - 1).below(index), settled)
                field(INDEX).store(0)
                code.stop_if(level.value.equals(given["levels"]), DONE)
                level.value -= 8 * LEVEL_WORDS
    depth = (level.value - given["levels"]).quotient(8 * LEVEL_WORDS)
    for name, value in (
        ("depth", depth),
        ("nodes", nodes.value),
        ("found", found.value),
        ("output", written.value),
    ):
        code.register(name).store(value)
    code.builder.ret(code.status)
    return pickler.makers
