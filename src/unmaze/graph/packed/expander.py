"""The compiled function `search`, which does one thing, chosen by `mode`, to each of a range of states.

A batch goes through three steps. `search` expands states to candidate rows, and `sift` drops those that
are known; neither writes to the hash table (`table.py`). `insert` then adds the rest, in order.
"""

import ctypes

from ...compiler.analysis import cold, scratch
from ...compiler.context import NODE_FUEL, Context
from ...compiler.functions import Functions
from ...compiler.ir import Reason, Word
from ...compiler.marshalling.packing import Packer, Unpacker
from ...compiler.marshalling.pickling import Pickler
from ...compiler.types.base import NOTHING, Type, Value, load, split, store
from ...compiler.types.known import concrete, known
from ...compiler.types.unions import branch, merging
from ...problem import Moves, Problem, priced
from ..space import Needs
from .layout import Layout

EXPAND, EXPAND_BACKWARD, TEST, SHOW, DIGEST, ADD, LOAD, COPY, MIGRATE = range(9)
"""The modes of `search`.

The first five pack a state's children (forward or backward), test it for a goal, pickle it, or hash its key.
The last four pack the state itself, taking it from Python, from a row without its key, from a whole row, or
from a row of an older type.
"""
PAUSED, FULL = range(2)

NAMES = """
    arena arena_end children children_end output output_end mode number stop chosen given given_keys
    rows widths key_words row_words  new_widths new_key_words new_row_words  misfit misfit_number
    candidates sources prices hashes count most capacity
    slots mask size places counted_from parents has_parents  pieces piece_count flags own_from own_to
    budget full batch has_committed  columns parameters
    offered stored_words numbers number_words links cutoff cutoff_rank record record_number
"""
"""The names of the registers.

`chosen`, unless it is 0, points to a list of the states' numbers. `given`, unless it is 0, points to states
from Python, which are read in place of rows. The last line's are for the nodes of `graph/anytime/packed/`.
"""


class GraphRegisters(ctypes.Structure):
    """The arguments and results that Python shares with the kernels of a packed space."""

    _fields_ = [(name, ctypes.c_int64) for name in NAMES.split()]


def unpacked(code: Context, typ: Type, number: Word, field: int = 0, is_after_key: bool = False) -> Value:
    row = number * code.register("row_words").load()
    row += code.register("key_words").load() if is_after_key else 0
    return typ.unpack(
        Unpacker(code, code.register("widths").load(), code.register("rows").load() + row * 8), field
    )


class Expander:
    """Writes the function `search`, around the user's functions."""

    def __init__(self, problem: Problem, needs: Needs, older: Layout | None, user: Functions) -> None:
        self.problem, self.needs, self.older, self.user = problem, needs, older, user
        if needs.backward or (needs.prices and needs.goal) or user.inference.assumptions.is_long_run:
            user.inference.learn(cold.CALLS_DIFFER)
        if needs.parents:
            user.inference.learn(cold.STOPS_EARLY)
        if not (needs.parents or needs.routes or (needs.goal and not needs.prices)):
            user.inference.learn(scratch.HANDS_BACK_COPIES)
        self.code = code = Context(user.unit, "search", GraphRegisters)
        self.has_key = problem.key is not None or not user.state.is_own_key
        self.number, self.count = code.variable(self.get("number")), code.variable(self.get("count"))
        self.children, self.pickler = code.variable(), Pickler(code)
        done, written = code.variable(self.count.value), code.variable(self.pickler.cursor.value)
        spent = code.variable()
        with code.body(), code.loop():
            is_done = self.number.value >= self.get("stop")
            code.stop_if(is_done | (self.count.value >= self.get("most")), PAUSED)
            code.stop_if(spent.value > NODE_FUEL // 4, PAUSED)
            code.fuel.value, code.top.value, self.children.value = NODE_FUEL, self.get("arena"), 0
            self.visit()
            self.number.value += 1
            done.value, written.value = self.count.value, self.pickler.cursor.value
            spent.value += code.word(NODE_FUEL + 1) - code.fuel.value
        for name, cell in ("number", self.number), ("count", done), ("output", written):
            code.register(name).store(cell.value)
        code.leave()

    def get(self, name: str) -> Word:
        register = self.code.register(name)
        return register.load() if name in ("number", "count") else register.load_constant()

    def in_mode(self, *modes: int) -> Word:
        return (self.code.word(sum(1 << mode for mode in modes)) >> self.get("mode") & 1).differs(0)

    def visit(self) -> None:
        code, user, problem = self.code, self.user, self.problem
        with code.when(~self.in_mode(MIGRATE)):
            state = self.state()
            for mode, moves in (EXPAND, problem.moves), (EXPAND_BACKWARD, self.needs.backward):
                if moves:
                    with code.when(self.in_mode(mode)):
                        self.expand(moves, user.shaped(code, state))
            with code.when(self.in_mode(ADD, LOAD, COPY)):
                self.keep(state)
            with code.when(self.in_mode(SHOW)):
                self.pickler.dump(state)
            if self.needs.digests:
                with code.when(self.in_mode(DIGEST)):
                    digest = self.stored_key(user.shaped(code, state)).digest(code)
                    (self.get("hashes") + self.count.value * 8).store(digest)
                    self.note_source()
            if self.needs.goal:
                with (
                    code.when(self.in_mode(TEST)),
                    code.when(user.test(code, problem.goal, "goal", user.shaped(code, state))),
                ):
                    self.note_source()
        if older := self.older:
            with code.when(self.in_mode(MIGRATE)):
                state = unpacked(code, older.state, self.number.value, 0, bool(older.key))
                self.keep(user.kept(code, "state", state))
        code.stop_if(self.count.value + self.children.value > self.get("capacity"), FULL)
        first = self.count.value
        with code.counting(self.children.value) as index:
            self.consider(load(code, user.state, self.get("children"), index), first + index)

    def consider(self, child: Value, place: Word) -> None:
        """Deal with a child, whose price is at this place in `prices`."""
        self.add_candidate(child)

    def row(self) -> Word:
        number = self.code.variable(self.number.value)
        with self.code.when(self.get("chosen").differs(0)):
            number.value = (self.get("chosen") + number.value * 8).load()
        return number.value

    def state(self) -> Value:
        code, typ, row = self.code, self.user.state, self.row()
        return branch(
            code,
            self.get("given").differs(0),
            lambda: load(code, typ, self.get("given"), row),
            lambda: unpacked(code, typ, row, 0, self.has_key),
        )

    def expand(self, moves: Moves, state: Value) -> None:
        code, user = self.code, self.user
        if not self.needs.prices:
            user.moves(code, moves, state, self.keep)
            return

        def keep_with_price(pair: Value) -> None:
            child, price = split(concrete(code, pair))
            at = self.count.value + self.children.value
            code.stop_if(at >= self.get("capacity"), FULL)
            store(code, user.kept(code, "price", price), self.get("prices"), at)
            self.keep(user.kept(code, "state", child))

        with user.entering(code, moves, "moves"):
            user.children(code, code.call(priced, known(moves), state), keep_with_price)

    def keep(self, child: Value) -> None:
        end = self.get("children") + (self.children.value + 1) * (8 * child.type.size)
        self.code.guard(end <= self.get("children_end"), Reason.ROOM)
        store(self.code, child, self.get("children"), self.children.value)
        self.children.value += 1

    def note_source(self) -> None:
        (self.get("sources") + self.count.value * 4).store(self.number.value.resized(32))
        self.count.value += 1

    def stored_key(self, state: Value) -> Value:
        if not self.has_key:
            return state
        typ = self.user.inference.recall("packed key") or NOTHING
        return unpacked(self.code, typ, self.row(), self.user.state.fields)

    def key_of(self, child: Value) -> Value:
        """The key to pack: stored, given, or else from the user's `key`. A sample's key is also pickled."""
        code, user, number = self.code, self.user, self.number.value

        def packed(key: Value) -> Value:
            return user.kept(code, "packed key", key)

        with merging(code) as merge:
            if self.problem.key is None:
                merge.arrive(packed(child.key(code)))
            if self.older and self.older.key:
                with code.when(self.in_mode(MIGRATE)):
                    merge.arrive(packed(unpacked(code, self.older.key, number, self.older.state.fields)))
            if user.inference.recall("packed key"):
                with code.when(self.in_mode(COPY)):
                    merge.arrive(self.stored_key(child))
            key = branch(
                code,
                self.in_mode(ADD),
                lambda: load(code, user.inference.recall("key") or NOTHING, self.get("given_keys"), number),
                lambda: user.kept(code, "key", user.call(code, self.problem.key, "key", child)),
            )
            with code.when(self.is_sample()):
                self.pickler.dump(key)
            merge.arrive(packed(key.key(code)))
        return merge.value

    def is_sample(self) -> Word:
        return self.get("given").differs(0) & self.in_mode(EXPAND)

    def add_candidate(self, child: Value) -> None:
        code, key_words = self.code, self.get("new_key_words")
        row = self.get("candidates") + self.count.value * self.get("new_row_words") * 8
        child = self.user.shaped(code, child)
        key = self.key_of(child) if self.has_key else child
        with code.block() as end:
            with code.when(self.is_sample()):
                self.pickler.dump(child)
                code.jump(end)
            self.pack(key, self.user.state.fields * self.has_key, row, key_words, True)
            if self.has_key:
                self.pack(child, 0, row + key_words * 8, self.get("new_row_words") - key_words, False)
        self.note_source()

    def pack(self, value: Value, field: int, row: Word, words: Word, is_key: bool) -> None:
        packer = Packer(self.code, self.get("new_widths"), row, words, is_key)
        value.type.pack(packer, value, field)
        packer.close()
