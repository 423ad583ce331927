"""Backtracking around a user's functions.

    levels     one for each depth: │ index │ count │ end │ children │ arena │
    children   the states of every level, one level's after another's
    arena      what those states point to; a level notes how much was in use once its children were made

`index` is the next child to visit, and `end`, unless it is 0, the one to stop before.
Both are 0 in every level not in use. So a task is opened by writing its
path into the indices, and its bounds into `end`, before the search goes down. The first level holds the
roots.
"""

import ctypes

from ..compiler.context import NODE_FUEL, Context, Why
from ..compiler.kinds.base import Value, load, store
from ..compiler.machine import Label, Word
from ..compiler.pickling import Pickler
from ..compiler.program import Functions
from .backtrack import Tree

INDEX, COUNT, END, CHILDREN, ARENA = range(5)
LEVEL_WORDS = 5
STRIDE = 8 * LEVEL_WORDS
PAUSED, DONE, AT_GOAL, ENDLESS = range(4)
NAMES = """
    arena arena_end children children_end levels levels_end output output_end
    depth safe_depth deepest root_depths may_cut budget nodes found cut
"""


class Registers(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in NAMES.split()]


class Driver:
    """Writes the function `search`."""

    def __init__(self, tree: Tree, user: Functions) -> None:
        self.tree, self.user = tree, user
        self.code = code = Context(user.draft, "search", Registers)
        self.given = {name: code.register(name).load() for name in NAMES.split()}
        self.level = code.cell(self.given["levels"] + self.given["depth"] * STRIDE)
        self.nodes, self.found, self.pickler = code.cell(), code.cell(), Pickler(code)
        self.written = code.cell(self.pickler.cursor.value)
        with code.body():
            self.search()
        depth = (self.level.value - self.given["levels"]).quotient(STRIDE)
        for name, word in ("depth", depth), ("nodes", self.nodes.value), ("found", self.found.value):
            code.register(name).store(word)
        code.register("output").store(self.written.value)
        code.leave()

    def field(self, name: int) -> Word:
        return self.level.value + 8 * name

    def search(self) -> None:
        code, given, field, spent = self.code, self.given, self.field, self.code.cell()
        with code.loop():
            code.stop_if((self.nodes.value >= given["budget"]) | (spent.value > NODE_FUEL // 4), PAUSED)
            code.stop_if(self.written.value - given["output"] > 1 << 17, PAUSED)
            code.fuel.value, code.top.value = NODE_FUEL, field(ARENA).load()
            state = load(code, self.user.state, field(CHILDREN).load(), field(INDEX).load())
            with code.block() as visited:
                state = self.user.shaped(code, state)
                with code.perhaps():
                    self.examine(state, visited)
                self.expand(state, visited)
            self.nodes.value += 1
            spent.value += code.word(NODE_FUEL + 1) - code.fuel.value
            with code.loop() as settled:
                index = field(INDEX).load()
                code.jump_if((index < field(COUNT).load()) & ~(field(END).load() - 1).below(index), settled)
                field(INDEX).store(0)
                code.stop_if(self.level.value.equals(given["levels"]), DONE)
                self.level.value -= STRIDE

    def move_on(self) -> None:
        self.field(INDEX).store(self.field(INDEX).load() + 1)

    def examine(self, state: Value, visited: Label) -> None:
        """Deal with a state, and move on if it is not to be expanded."""
        code = self.code
        with code.when(self.user.test(code, self.tree.problem.goal, "goal", state)):
            if self.tree.want == "first":
                code.stop(AT_GOAL)
            if self.tree.want == "all":
                self.pickler.dump(state)
                self.written.value = self.pickler.cursor.value
            self.found.value += 1
            self.move_on()
            code.jump(visited)

    def expand(self, state: Value, visited: Label) -> None:
        code, given, field, size = self.code, self.given, self.field, 8 * self.user.state.size
        first, count = field(CHILDREN).load() + field(COUNT).load() * size, code.cell()

        def keep(child: Value) -> None:
            code.guard(first + (count.value + 1) * size <= given["children_end"], Why.ROOM)
            store(code, child, first, count.value)
            count.value += 1

        self.user.moves(code, self.tree.problem.moves, state, keep)
        code.guard(self.level.value < given["levels_end"], Why.ROOM)
        with code.when(count.value.equals(0)):
            self.move_on()
            code.jump(visited)
        with code.when(self.level.value >= given["levels"] + given["safe_depth"] * STRIDE):
            depth = (self.level.value - given["levels"]).quotient(STRIDE)
            root = given["levels"].load() - (depth > 0).resized(64)
            with code.when((given["root_depths"] + root * 8).load() + depth >= given["deepest"]):
                code.stop_if(given["may_cut"].equals(0), ENDLESS)
                code.register("cut").store(1)
                self.move_on()
                code.jump(visited)
        self.move_on()
        self.level.value += STRIDE
        for name, value in (COUNT, count.value), (CHILDREN, first), (ARENA, code.top.value):
            field(name).store(value)
