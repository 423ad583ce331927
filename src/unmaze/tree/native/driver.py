"""Writes the machine code of a backtracking loop, with the user's functions inlined. Its memory is:

    levels     one for each depth: │ index │ count │ end │ children │ arena │ note │ dumped │
    children   the states of every level, one level's after another's
    arena      what those states point to; a level notes how much was in use once its children were made

`index` is the next child to visit, and `end`, unless it is 0, the one to stop before.
Both are 0 in every level not in use. So a task is opened by writing its
path into the indices, and its bounds into `end`, before the search goes down. The first level holds the
roots.

A visitor may leave a `note` on a level's node. `dumped`, unless it is 0, is where that node's pickle ends in
the output. `numbers` has a slot for each number that Python and the kernel share: │ is set │ words │.

`presumed`, unless it is 0, is a guard failure at which a node is written out as a solution.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NoReturn

from ...compiler.analysis import cold, scratch
from ...compiler.context import NODE_FUEL, Context
from ...compiler.functions import Functions
from ...compiler.ir import Block, Reason, Word
from ...compiler.marshalling.columns import require_decodable
from ...compiler.marshalling.pickling import BREAK, Pickler
from ...compiler.types.base import Relation, Value, load, store
from ...compiler.types.comparisons import order
from ...runtime.tree import AT_ONCE
from ..backtrack import Tree
from .memoizing import MemoizingPickler
from .table import REGISTERS

INDEX, COUNT, END, CHILDREN, ARENA, NOTE, DUMPED = range(LEVEL_WORDS := 7)
STRIDE = 8 * LEVEL_WORDS
NUMBERS, NUMBER_WORDS = ("record", "limit", "beyond", "cut"), 32
PAUSED, DONE, AT_GOAL, ENDLESS = 0, 1, 4, 5
NAMES = f"""
    arena arena_end children children_end levels levels_end output output_end numbers {REGISTERS} misfit
    depth safe_depth deepest root_depths may_cut is_descending budget nodes found cut presumed
    clock most_written parameters entries
"""


class TreeRegisters(ctypes.Structure):
    """The words through which Python and the kernel exchange addresses, limits and counts."""

    _fields_ = [(name, ctypes.c_int64) for name in NAMES.split()]


class Driver:
    """Writes the kernel's function `search`. A visitor's subclass overrides `examine` and `commit`."""

    def __init__(self, tree: Tree, user: Functions) -> None:
        self.tree, self.user = tree, user
        if tree.visitor and tree.visitor.prunes:
            user.inference.learn(cold.CALLS_DIFFER)
        if tree.want != "count" or tree.problem.key:
            user.inference.learn(cold.STOPS_EARLY)
        if tree.want == "all":
            user.inference.learn(scratch.USER_LOOKS_ON)
        if tree.visitor and "by" in tree.visitor.functions:
            user.inference.learn(scratch.HANDS_BACK_COPIES)
        self.code = code = Context(user.unit, "search", TreeRegisters)
        self.given = {name: code.register(name).load() for name in NAMES.split()}
        self.level = code.variable(self.given["levels"] + self.given["depth"] * STRIDE)
        self.nodes, self.found = code.variable(), code.variable()
        self.pickler = MemoizingPickler(code) if tree.want == "all" else Pickler(code)
        self.written = code.variable(self.pickler.cursor.value)
        self.is_descending = self.given["is_descending"].differs(0)
        """Whether the kernel is going down to a task's first node, through nodes that are already done."""
        self.is_found = code.variable()
        """1 if the node is to be counted in `found`, once its expansion can no longer fail."""
        self.presumes = code.variable(code.test(False))
        with code.loop() as ended:
            with code.body():
                self.search()
            is_presumed = (code.status.value < 0) & code.status.value.equals(self.given["presumed"])
            code.jump_if(~is_presumed if tree.want == "all" else code.test(True), ended)
            self.presumes.value = code.test(True)
        depth = (self.level.value - self.given["levels"]).quotient(STRIDE)
        for name, word in ("depth", depth), ("nodes", self.nodes.value), ("found", self.found.value):
            code.register(name).store(word)
        code.register("output").store(self.written.value)
        code.leave()

    def field(self, name: int) -> Word:
        return self.level.value + 8 * name

    def search(self) -> None:
        code, given, field, spent = self.code, self.given, self.field, self.code.variable()
        with code.loop():
            code.stop_if((self.nodes.value >= given["budget"]) | (spent.value > NODE_FUEL // 4), PAUSED)
            if self.tree.want == "all":
                code.stop_if(self.written.value - given["output"] > given["most_written"], PAUSED)
            code.fuel.value, code.top.value = NODE_FUEL, field(ARENA).load()
            state = load(code, self.user.state, field(CHILDREN).load(), field(INDEX).load())
            self.is_found.value = 0
            with code.block() as visited:
                state = self.user.shaped(code, state)
                with code.perhaps():
                    self.examine(state, visited)
                self.expand(state, visited)
            self.commit()
            self.nodes.value += 1
            self.found.value += self.is_found.value
            spent.value += code.word(NODE_FUEL + 1) - code.fuel.value
            with code.loop() as settled:
                index = field(INDEX).load()
                code.jump_if((index < field(COUNT).load()) & ~(field(END).load() - 1).below(index), settled)
                field(INDEX).store(0)
                code.stop_if(self.level.value.equals(given["levels"]), DONE)
                self.level.value -= STRIDE

    def move_on(self) -> None:
        self.field(INDEX).store(self.field(INDEX).load() + 1)

    def skip(self, visited: Block) -> NoReturn:
        """Go on without expanding the node."""
        self.move_on()
        self.code.jump(visited)

    @contextmanager
    def when_solution(self, state: Value) -> Iterator[None]:
        code, goal = self.code, self.tree.problem.goal
        is_goal = code.variable(code.test(True))
        if goal:
            with code.when(~self.presumes.value):
                is_goal.value = self.user.test(code, goal, "goal", state)
        self.presumes.value = code.test(False)
        with code.when(is_goal.value):
            yield

    def examine(self, state: Value, visited: Block) -> None:
        """Write the tests that precede a state's expansion. They run again if a guard fails there."""
        with self.when_solution(state):
            if self.tree.want == "first":
                self.code.stop(AT_GOAL)
            if self.tree.want == "all":
                self.pickler.dump(state)
                with self.code.when((self.found.value & AT_ONCE - 1).equals(AT_ONCE - 1)):
                    self.pickler.put(BREAK)
                self.written.value = self.pickler.cursor.value
            self.found.value += 1
            self.skip(visited)

    def commit(self) -> None:
        """Write the updates that must happen only once for a node. Their code must not fail."""

    def note_cut(self) -> None:
        self.code.register("cut").store(1)

    def expand(self, state: Value, visited: Block) -> None:
        code, given, field, size = self.code, self.given, self.field, 8 * self.user.state.size
        first, count = field(CHILDREN).load() + field(COUNT).load() * size, code.variable()

        def keep(child: Value) -> None:
            code.guard(first + (count.value + 1) * size <= given["children_end"], Reason.ROOM)
            store(code, child, first, count.value)
            count.value += 1

        self.user.moves(code, self.tree.problem.moves, state, keep)
        code.guard(self.level.value < given["levels_end"], Reason.ROOM)
        with code.when(count.value.equals(0)):
            self.skip(visited)
        with code.when(self.level.value >= given["levels"] + given["safe_depth"] * STRIDE):
            depth = (self.level.value - given["levels"]).quotient(STRIDE)
            root = given["levels"].load() - (depth > 0).resized(64)
            with code.when((given["root_depths"] + root * 8).load() + depth >= given["deepest"]):
                code.stop_if(given["may_cut"].equals(0), ENDLESS)
                self.note_cut()
                self.skip(visited)
        self.move_on()
        self.level.value += STRIDE
        for name, value in (COUNT, count.value), (CHILDREN, first), (ARENA, code.top.value):
            field(name).store(value)

    # Helpers for subclasses

    def slot(self, name: str) -> Word:
        return self.given["numbers"] + 8 * NUMBER_WORDS * NUMBERS.index(name)

    def set(self, name: str, value: Value) -> None:
        require_decodable(value.type)
        self.slot(name).store(1)
        store(self.code, value, self.slot(name) + 8)

    def holds(self, test: Callable[[Value], Word], slot: str, name: str) -> Word:
        """Apply `test` to the number in a slot, of the type called `name`. An empty slot passes."""
        code, result = self.code, self.code.variable(self.code.test(True))
        if typ := self.user.inference.recall(name):
            with code.when(self.slot(slot).load().differs(0)):
                result.value = test(load(code, typ, self.slot(slot) + 8))
        return result.value

    def compared(self, relation: Relation, value: Value, slot: str, name: str) -> Word:
        return self.holds(partial(order, self.code, relation, value), slot, name)

    def state_on_path(self, level: Word) -> Value:
        index = (level + 8 * INDEX).load() - (level < self.level.value).resized(64)
        return load(self.code, self.user.state, (level + 8 * CHILDREN).load(), index)

    def forget_path(self) -> None:
        self.field(DUMPED).store(0)

    def dump_path(self) -> None:
        """Write the path to this node as the output, reusing the prefix that it shares with the last path."""
        code, given, cursor = self.code, self.given, self.pickler.cursor
        level = code.variable(self.level.value)
        self.written.value = cursor.value = given["output"]
        with code.loop() as parted:
            code.jump_if(level.value.equals(given["levels"]), parted)
            with code.when((end := (level.value - STRIDE + 8 * DUMPED).load()).differs(0)):
                cursor.value = end
                code.jump(parted)
            level.value -= STRIDE
        with code.loop() as ended:
            self.pickler.dump(self.state_on_path(level.value))
            (level.value + 8 * DUMPED).store(cursor.value)
            code.jump_if(level.value.equals(self.level.value), ended)
            level.value += STRIDE
        self.written.value = cursor.value
