"""Breadth-first search around a user's functions.

A batch goes through three steps. `search` expands states to candidate rows, and `sift` drops those that
are known; both only read the `table`, so threads can share them. `insert` then adds the rest, in order.
"""

import ctypes
from typing import Any, NamedTuple

from .. import kinds
from ..context import NODE_FUEL, Context, Doubt
from ..machine import Word
from ..operations.tables import require_hashable
from ..operations.values import Value, load, offset, store
from ..program import Functions
from .packing import Packer, Unpacker, field_count
from .pickling import Pickler
from .table import write_tables

START, COPY, EXPAND, TEST, SHOW = range(5)
"""What `search` does with each state: pack the start, or it, or its children; test it; or pickle it."""
PAUSED, FULL = range(2)

NAMES = """
    arena arena_end children children_end output output_end mode number stop
    rows widths key_words row_words  new_widths new_key_words new_row_words
    candidates sources hashes count most capacity  slots mask size counted_from parents has_parents
    misfit misfit_low misfit_high
"""


class Registers(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in NAMES.split()]


class Facts(NamedTuple):
    fields: int
    has_key: bool
    makers: list[Any]


def breadth_first(with_goal: bool, code: Context, user: Functions) -> Facts:
    """Write `search`, and beside it the functions of the table."""
    require_hashable(user.state)
    has_key = user.problem.key is not None or kinds.MIXED in kinds.within(user.state)
    given = {name: code.register(name).load() for name in NAMES.split()}
    mode, words, key_field = given["mode"], kinds.size(user.state), field_count(user.state)
    number, count, done = code.cell(given["number"]), code.cell(given["count"]), code.cell(given["count"])
    spent, children = code.cell(code.word(0, 64)), code.cell(code.word(0, 64))
    pickler = Pickler(code, [])

    def keep(child: Value) -> None:
        code.guard(
            offset(code, given["children"], children.value + 1, words) <= given["children_end"], Doubt.ROOM
        )
        store(code, child, given["children"], children.value)
        children.value += 1

    def visit() -> None:
        row = given["rows"] + (number.value * given["row_words"] + given["key_words"] * has_key) * 8
        state = user.shaped(Unpacker(code, given["widths"], row).unpack(user.state, 0), user.problem.start)
        with code.when(mode.equals(EXPAND)):
            user.moves(state, keep)
        with code.when(mode.equals(COPY)):
            keep(state)
        with code.when(mode.equals(SHOW)):
            pickler.dump(state)
        if with_goal:
            with code.when(mode.equals(TEST)), code.when(user.goal(state)):
                note_source()

    def note_source() -> None:
        (given["sources"] + count.value * 4).store(number.value.resized(32))
        count.value += 1

    def pack(value: Value, field: int, row: Word, words: Word, is_key: bool) -> None:
        packer = Packer(code, given["new_widths"], row, words, is_key)
        packer.pack(value, field)
        packer.close()

    def add_candidate(child: Value) -> None:
        row, key_words = (
            given["candidates"] + count.value * given["new_row_words"] * 8,
            given["new_key_words"],
        )
        if has_key:
            key = user.key(child)
            require_hashable(key.kind)
            pack(key, key_field, row, key_words, True)
            pack(child, 0, row + key_words * 8, given["new_row_words"] - key_words, False)
        else:
            pack(child, 0, row, key_words, True)
        note_source()

    with code.body(), code.loop():
        code.stop_if((number.value >= given["stop"]) | (count.value >= given["most"]), PAUSED)
        code.stop_if(spent.value > NODE_FUEL // 4, PAUSED)
        code.fuel.value, code.top.value, children.value = NODE_FUEL, given["arena"], 0
        with code.when(mode.equals(START)):
            keep(user.start())
        with code.when(mode.differs(START)):
            visit()
        code.stop_if(count.value + children.value > given["capacity"], FULL)
        with code.counting(children.value) as index:
            add_candidate(user.shaped(load(code, user.state, given["children"], index), user.problem.start))
        number.value, done.value = number.value + 1, count.value
        spent.value += code.word(NODE_FUEL + 1, 64) - code.fuel.value
    for name, cell in ("number", number), ("count", done), ("output", pickler.cursor):
        code.register(name).store(cell.value)
    code.builder.ret(code.status)

    write_tables(code.function.module, Registers, has_key)
    key = code.knowledge.recall("key") or kinds.NOTHING
    return Facts(key_field + field_count(key), has_key, pickler.makers)
