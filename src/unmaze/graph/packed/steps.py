"""An algorithm's steps as machine code, and the compiled versions of the space's methods that they call."""

from ...compiler.context import NODE_FUEL, Context
from ...compiler.functions import Functions
from ...compiler.ir import Word
from ...compiler.marshalling.columns import prefetch
from ...compiler.types.base import NOTHING, Consumer, Value, load
from ...compiler.types.integers import INT, integer, number
from ...compiler.types.iterators import iterator
from ...compiler.types.known import NONE, known
from ...compiler.types.sequences import view
from ...compiler.types.tuples import record
from ..space import Needs, Step
from .expander import EXPAND, PAUSED, GraphRegisters, unpacked

ENDED, TABLE_IS_FULL = 4, 5


class StepWriter(Context):
    """Writes a function that repeats a step. Each step, expanded state and edge takes 1 from `budget`."""

    def __init__(self, user: Functions, name: str, step: Step, has_key: bool, needs: Needs) -> None:
        super().__init__(user.unit, name, GraphRegisters)
        self.user, self.has_key, self.needs, self.arena = user, has_key, needs, self.top.value
        left, spent = self.variable(self.get("budget")), self.variable()
        with self.body(), self.loop():
            self.stop_if((left.value <= 0) | (spent.value > NODE_FUEL // 4), PAUSED)
            self.fuel.value, self.top.value = NODE_FUEL, self.arena
            self.register("has_committed").store(0)
            self.register("count").store(0)
            self.register("stop").store(0)
            self.stop_if(self.call(step).truth(self), ENDED)
            self.stop_if(self.get("size") >= self.get("full"), PAUSED)
            left.value -= self.get("count") + self.get("stop") + 1
            spent.value += self.word(NODE_FUEL + 64) - self.fuel.value
        self.leave()

    def get(self, name: str) -> Word:
        return self.register(name).load()


def state(code: StepWriter, space: Value, at: Value, /) -> Value:
    return code.user.shaped(code, unpacked(code, code.user.state, number(code, at), 0, code.has_key))


def commit(code: StepWriter, space: Value, /) -> Value:
    code.register("has_committed").store(1)
    return NONE


def size(code: StepWriter, space: Value, /) -> Value:
    return integer(code.get("size"))


def batch(code: StepWriter, space: Value, /) -> Value:
    return integer(code.get("batch"))


def edges(code: StepWriter, space: Value, numbers: Value, /) -> Value:
    chosen = view(code, numbers)
    if chosen.item not in (INT, NOTHING):
        chosen.item.refuse("{} as the number of a state")
    for name, word in ("mode", EXPAND), ("number", 0), ("stop", chosen.length), ("chosen", chosen.address):
        code.register(name).store(word)
    with code.loop() as expanded:
        with code.when(code.get("offered").differs(0)):  # 1 more than the children that a thread has made
            code.register("count").store(code.get("offered") - 1)
            code.jump(expanded)
        code.register("arena").store(code.top.value)
        status = code.call_function("search")
        code.register("arena").store(code.arena)
        code.stop_if(status.differs(PAUSED), status, is_rare=True)
        code.jump_if(code.get("number").equals(code.get("stop")), expanded)
    count = code.get("count")
    code.stop_if(code.get("size") + count > code.get("places"), TABLE_IS_FULL, is_rare=True)
    code.register("size").store(code.call_function("insert"))
    with code.counting(count) as at:
        for column in code.needs.read_at_targets:
            prefetch(code, column, (code.get("hashes") + at * 8).load())

    def each(consume: Consumer) -> None:
        price = code.inference.recall("price")
        with code.counting(count) as at:
            source = chosen.at((code.get("sources") + at * 4).load(32).resized(64)).load()
            target = (code.get("hashes") + at * 8).load()
            paid = load(code, price, code.get("prices"), at) if price else known(1)
            consume(record([integer(source), integer(target), paid]))

    return iterator(code, each)
