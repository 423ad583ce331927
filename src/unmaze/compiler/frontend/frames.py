"""One inlined call: its variables, and the names that it can see."""

import ast
import builtins
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from types import CellType, FunctionType

from ..analysis import scratch
from ..context import Context
from ..ir import Block, Op, Place, Reason, Update, Variable
from ..outside import access, variables
from ..reuse.fingerprint import is_library
from ..set_loops import TAKE_ANY_ORDER
from ..syntax.scopes import UNSET, Local, Scope
from ..types.base import Consumer, Transient, Unsupported, Value
from ..types.cells import Cell
from ..types.functions import AFunction
from ..types.iterators import AnIterator
from ..types.unions import Merge, convert, merging

HOLDS_TRANSIENTS = "holds an iterator or an inner function"
IS_IN_CELL = "is a variable in the heap"


@dataclass(eq=False)
class Storage:
    """The IR variables for a local that is assigned in more than one place, or perhaps not at all."""

    is_set: Variable
    words: list[Variable] = field(default_factory=list)
    held: list[tuple[Variable, Value]] = field(default_factory=list)
    """The iterators and inner functions given to the local. Unless `is_set`, `which` indexes the latest."""
    which: Variable | None = None

    def cells(self, size: int) -> list[Variable]:
        self.words += [Variable(self.is_set.code) for _ in range(len(self.words), size)]
        for cell in self.words:
            cell.unordered = self.is_set.unordered
        return self.words[:size]

    def forget(self) -> None:
        for is_current, _ in self.held:
            is_current.value = 0

    def hold(self, code: Context, value: Value) -> None:
        """Assign an iterator or an inner function. The next iteration of any open loop makes it invalid."""
        is_current = Variable(code, 1)
        for head in code.loops:
            with code.writing(head):
                is_current.value = 0
        self.which = self.which or Variable(code)
        self.is_set.value, self.which.value, is_current.value = 0, len(self.held), 1
        self.held.append((is_current, value))
        code.module.has_coroutines = True


@dataclass
class Frame:
    code: Context
    function: FunctionType
    """The outermost function, whose globals and closure are in reach."""
    entry: Place
    parent: "Frame | None" = None
    scope: Scope | None = None
    """The function's scope; or None in a comprehension, whose only names are its `targets`."""
    targets: dict[str, Value | None] = field(default_factory=dict)
    values: dict[Local, Value] = field(default_factory=dict)
    """The locals that are assigned once; and the cell of each that has one, as a target may also be."""
    stored: dict[Local, Storage] = field(default_factory=dict)
    loops: list[tuple[Block, Block]] = field(default_factory=list)
    """For each open loop, the blocks that `break` and `continue` lead to."""
    pairs: set[tuple[str, str]] = field(default_factory=set)
    """The pairs of names that have been unpacked from a set."""
    returns: Merge | None = None
    consumer: Consumer | None = None

    def __post_init__(self) -> None:
        code, captured = self.code, self.scope.shared.values() if self.scope else ()
        self.home, self.loops_around = code.name, code.loops
        """The function of the IR that has the frame's variables, and the loops that are open in it."""
        self.in_cells = [v for v in captured if code.inference.holds(self.is_in_cell(v))]
        for variable in dict.fromkeys(self.scope.variables.values()) if self.scope else ():
            if variable.is_stored and variable not in self.in_cells:
                self.stored[variable] = Storage(code.variable(code.test(False)))

    def is_in_cell(self, variable: Local) -> Hashable:
        """The fact, which holds wherever the function is inlined."""
        return self.entry.in_a_file.node, frozenset(variable.assignments), IS_IN_CELL

    def make_cells(self) -> None:
        for variable in self.in_cells:
            self.values[variable] = Cell(self.name_of(variable)).new(self.code)

    def move_to_cell(self, variable: Local) -> None:
        """In a whole call, have the next pass keep a captured variable in the heap."""
        if self.code.is_whole_call:
            self.code.inference.learn(self.is_in_cell(variable))

    def require_home(self, variable: Local) -> None:
        """An iterator in the heap can share a variable of the function around it only through a cell."""
        if self.code.name != self.home:
            self.move_to_cell(variable)
            raise Unsupported("an iterator that is kept, and captures a variable that may change")

    def at(self, node: ast.AST) -> AbstractContextManager[None]:
        return self.code.at(self.entry.within(node, self.entry.file))

    @property
    def function_scope(self) -> Scope:
        assert self.scope or self.parent
        return self.scope or self.parent.function_scope  # type: ignore[union-attr]

    def bind(self, name: str, node: ast.AST, value: Value) -> None:
        if (cell := self.targets.get(name)) and isinstance(cell.type, Cell):
            cell.type.set(self.code, cell, value)
        elif name in self.targets and not isinstance(node, ast.NamedExpr):
            self.targets[name] = value
        elif self.scope and name in self.scope.names:
            if self.entry.file:
                self.code.emit(Op.NAME, 0, *value.words, detail=(name, value.type))
            self.assign(self.scope.variable(name, node), value)
        elif (
            self.parent
            and not (self.scope and name in self.scope.globals)
            and not self.parent.has_target(name)
        ):
            value.type.general(self.code.constants).stored()  # a generator may go on, and outdate an iterator
            self.parent.bind(name, node, value)
        else:
            closure = {} if self.scope and name in self.scope.globals else self.closure
            if self.code.is_whole_call:
                return access.assign(self.code, self.variable_outside(name, closure), value)
            holder = id(closure.get(name, self.function.__globals__))
            change = f"this assigns to {name}, which outlives the call"
            if not scratch.assign(self.code, (None, name), holder, value, f"a side effect: {change}"):
                self.code.side_effect(change)

    @property
    def closure(self) -> dict[str, CellType]:
        return dict(zip(self.function.__code__.co_freevars, self.function.__closure__ or ()))

    def unbind(self, node: ast.Name) -> None:
        if not self.scope or node.id not in self.scope.names:
            raise Unsupported(f"`del` on {node.id}, which outlives the call")
        if (cell := self.values.get(self.scope.shared[node.id])) and isinstance(cell.type, Cell):
            return cell.type.delete(self.code, cell)
        storage = self.stored[self.scope.shared[node.id]]
        self.code.guard(storage.is_set.value)
        storage.is_set.value = 0
        storage.forget()

    def is_one_variable(self, use: ast.AST, target: ast.Name) -> bool:
        """Whether the use and the target mean one local variable, to which only statements assign."""
        scope, name = self.function_scope, target.id
        return not scope.is_unruly(name) and scope.variable(name, use) is scope.variable(name, target)

    def has_any(self, names: frozenset[str]) -> bool:
        """Whether one of the names is local to this frame, or to a frame around it."""
        own = {*self.targets, *(self.scope.names if self.scope else ())}
        return bool(names & own or (self.parent and self.parent.has_any(names)))

    def has_target(self, name: str) -> bool:
        target = self.targets.get(name)
        return name in self.targets and not (target and isinstance(target.type, Cell))

    def assign(self, variable: Local | None, value: Value) -> None:
        assert variable is not None
        if (own := self.values.get(variable)) and isinstance(own.type, Cell):
            return own.type.set(self.code, own, value)
        self.require_home(variable)
        if not variable.is_stored:
            self.values[variable] = value
            return
        if any(isinstance(typ, Transient) for typ in value.type.within) and not self.must_keep(value):
            self.code.inference.learn((self.name_of(variable), HOLDS_TRANSIENTS))
            self.stored[variable].hold(self.code, value)
            return
        typ, storage = self.code.inference.widen(self.name_of(variable), value.type), self.stored[variable]
        words = convert(self.code, value, typ).words
        with self.accessing():
            for cell, word in zip(storage.cells(typ.size), words, strict=True):
                cell.value = word
            storage.is_set.value = 1

    def must_keep(self, value: Value) -> bool:
        """Whether to store iterators and functions as words, since a loop's next round may want them."""
        is_in_loop = self.code.is_whole_call and self.entry.file and self.code.loops != self.loops_around
        transients = (typ for typ in value.type.within if isinstance(typ, Transient))
        return bool(is_in_loop) and all(typ.cls in (AFunction, AnIterator) for typ in transients)

    def accessing(self) -> AbstractContextManager[None]:
        return self.code.updating(Update("trusted")) if self.function in TAKE_ANY_ORDER else nullcontext()

    def name_of(self, variable: Local) -> tuple[Place, frozenset[ast.AST]]:
        return self.entry, frozenset(variable.assignments)

    def look_up(self, name: str, node: ast.AST) -> Value:
        if name in self.targets:
            if self.parent and self.code.name != self.home:
                raise Unsupported(f"an iterator that is kept, and captures a comprehension's {name}")
            return self.contents(self.targets[name] or self.code.fail())
        if self.scope and name in self.scope.names:
            return self.local(self.scope.variable(name, node))
        if self.scope and name in self.scope.globals:
            return self.outside(name, {})
        if self.parent:
            return self.parent.look_up(name, node)
        return self.outside(name, self.closure)

    def first_argument(self) -> Value:
        """What `super()` takes for `self`."""
        first = self.scope.parameters[0] if self.scope and self.scope.parameters else None
        if not self.scope or not first or self.scope.is_assigned_again(first):
            raise Unsupported("super() without arguments here")
        return self.local(self.scope.variable(first.arg, first))

    def local(self, variable: Local | None) -> Value:
        if variable in self.values:
            return self.contents(self.values[variable])
        if variable:
            self.require_home(variable)
        if variable is None or not variable.is_stored:
            self.code.fail()
        if not self.code.inference.holds((self.name_of(variable), HOLDS_TRANSIENTS)):
            return self.from_cells(variable)
        code, storage = self.code, self.stored[variable]
        with merging(code) as merge:
            with code.when(storage.is_set.value):
                merge.arrive(self.from_cells(variable))
            for at, (is_current, value) in enumerate(storage.held):
                assert storage.which
                with code.when(storage.which.value.equals(at) & is_current.value):
                    merge.arrive(value)
            code.deoptimize(Reason.CARRIED)
        return merge.value

    def contents(self, value: Value) -> Value:
        return value.type.get(self.code, value) if isinstance(value.type, Cell) else value

    def from_cells(self, variable: Local) -> Value:
        if (typ := self.code.inference.recall(self.name_of(variable))) is None:
            self.code.fail()
        with self.accessing():
            if UNSET in variable.assignments or variable in self.function_scope.shared.values():
                self.code.guard(self.stored[variable].is_set.value)
            return Value(typ, [cell.value for cell in self.stored[variable].cells(typ.size)])

    def variable_outside(self, name: str, closure: dict[str, CellType]) -> variables.Variable:
        return (variables.Cell if name in closure else variables.Global)(self.function, name)

    def outside(self, name: str, closure: dict[str, CellType]) -> Value:
        if self.code.is_whole_call and not is_library(self.function.__globals__.get("__name__")):
            variable = self.variable_outside(name, closure)
            is_builtin = name in vars(builtins) and name not in closure and name not in variable.holder
            if is_builtin and not self.code.inference.holds((variable, access.IS_ASSIGNED)):
                return access.held(self.code, vars(builtins)[name])
            if value := access.value_of(self.code, variable):
                return value
        if own := scratch.read(self.code, (None, name), id(closure.get(name, self.function.__globals__))):
            return own
        try:
            if name in closure:
                return self.code.variable_outside(id(closure[name]), closure[name].cell_contents)
            names = self.function.__globals__
            value = names[name] if name in names else vars(builtins)[name]
            return self.code.variable_outside((id(names), name), value)
        except (KeyError, ValueError):
            raise Unsupported(f"the name {name}, which is not defined") from None
