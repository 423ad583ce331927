"""Reaching definitions, which decide which uses of a name belong to the same variable.

In `board = list(board)` there are two variables, of different types. Assignments belong together only if
some use can see more than one of them. A variable with a single assignment, which surely comes before
its uses, needs no storage at all: it is just a name for that value.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from .source import Definition

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Reach: TypeAlias = dict[str, frozenset[ast.AST]]
"""For each name, the assignments that it may hold. Empty where control cannot come."""

UNSET = ast.Pass()
"""A mock assignment that means "perhaps not assigned". A variable that includes it needs storage."""

EAGER = {"all", "any", "sum", "min", "max", "tuple", "list", "sorted", "set", "next", "join", "extend"}
"""Calls that are likely to use up a generator expression at once. The front end notices if one does not."""


@dataclass(eq=False)
class Local:
    assignments: set[ast.AST]

    @property
    def is_stored(self) -> bool:
        return len(self.assignments) > 1


class Scope:
    def __init__(self, function: Definition, trusts_names: bool = True) -> None:
        self.function, self.trusts_names, self.eager = function, trusts_names, set[ast.AST]()
        body = function.body
        self.body: list[ast.stmt] = body if isinstance(body, list) else [ast.Return(body)]
        self.parameters = [node for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)]
        nodes = [node for statement in self.body for node in own_nodes(statement)]
        self.is_generator = any(map(has_yield, self.body))
        self.nonlocals = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
        self.globals = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        assignments = {
            node: name
            for node in [*self.parameters, *nodes]
            if (name := assigned_name(node)) and name not in self.nonlocals | self.globals
        }
        self.names = set(assignments.values())
        self.variables = {node: Local({node}) for node in assignments}
        self.uses: dict[ast.AST, ast.AST] = {}
        # `:=`, `nonlocal` and `del` change a name at times that the flow of statements does not show.
        unruly = {node.target.id for node in nodes if isinstance(node, ast.NamedExpr)}
        unruly |= {n for node in ast.walk(function) if isinstance(node, ast.Nonlocal) for n in node.names}
        unruly |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}
        self.unruly, self.captured = unruly, {*unruly}
        self.breaks: list[Reach] = []
        self.continues: list[Reach] = []
        reach = {name: frozenset[ast.AST]([UNSET]) for name in self.names}
        self.flow(self.body, reach | {node.arg: frozenset([node]) for node in self.parameters})

        # An inner function sees whichever assignment came last, so all of them are one variable.
        outermost = {*self.parameters, *self.body}
        outermost |= {
            node for s in self.body if isinstance(s, ast.Assign) for t in s.targets for node in ast.walk(t)
        }
        self.shared = {}
        for name in sorted(self.captured & self.names):
            group = {node for node, assigned in assignments.items() if assigned == name}
            self.shared[name] = self.unite(
                group if group <= outermost and name not in unruly else group | {UNSET}
            )

    def variable(self, name: str, node: ast.AST) -> Local | None:
        """The variable that a use or an assignment means; None for a use that nothing can reach."""
        return self.shared.get(name) or self.variables.get(self.uses.get(node, node))

    def is_unruly(self, name: str) -> bool:
        """Whether an expression, and not only a statement, might assign to the name."""
        return name in self.unruly or name not in self.names

    def mentions(self, name: str) -> bool:
        """Whether any code could read the name: it is not local, or it occurs in this function."""
        return name not in self.names or name in names_in(self.function)

    def only_forwards(self, name: str) -> bool:
        """Whether a `**` parameter is only passed on, counted or looped over, and so needs no real dict."""
        nodes = [*ast.walk(self.function)]
        forwarded = {part for node in nodes for part in forwarded_by(node)}
        return all(node in forwarded for node in nodes if isinstance(node, ast.Name) and node.id == name)

    def undoes(self, target: ast.Subscript) -> bool:
        """Whether a block assigns to the target twice, as backtracking does to make a move and to undo it."""
        blocks = (
            getattr(node, part, None) for node in ast.walk(self.function) for part in ("body", "orelse")
        )
        for block in (block for block in blocks if isinstance(block, list)):
            targets = [
                part for s in block if isinstance(s, ast.Assign) for t in s.targets for part in ast.walk(t)
            ]
            if target in targets:
                return [*map(ast.dump, targets)].count(ast.dump(target)) > 1
        return False

    def is_assigned_again(self, parameter: ast.arg) -> bool:
        return any(assigned_name(node) == parameter.arg for node in self.variables if node is not parameter)

    def unite(self, assignments: Iterable[ast.AST]) -> Local:
        groups = (
            self.variables[node].assignments if node in self.variables else {node} for node in assignments
        )
        united = Local(set().union(*groups))
        self.variables |= dict.fromkeys(united.assignments - {UNSET}, united)
        return united

    def flow(self, statements: Iterable[ast.AST], reach: Reach) -> Reach:
        for statement in statements:
            match statement:
                case ast.If():
                    self.read(statement.test, reach)
                    reach = either(self.flow(statement.body, reach), self.flow(statement.orelse, reach))
                case ast.For() | ast.While():
                    reach = self.flow_round(statement, reach)
                case ast.Try():
                    reach = self.flow_try(statement, reach)
                case ast.With(items=[first, *others]):  # the manager may suppress an exception
                    self.read(first.context_expr, reach)
                    inner = [ast.With(others, statement.body)] if others else statement.body
                    body: list[Any] = [*filter(None, [first.optional_vars]), *inner]
                    reach = self.flow_try(ast.Try(body, [ast.ExceptHandler(None, None, [])], [], []), reach)
                case ast.Match():
                    reach = self.flow_match(statement, reach)
                case ast.AnnAssign(target=ast.Name(), value=None):
                    pass
                case ast.Break() | ast.Continue():
                    (self.breaks if isinstance(statement, ast.Break) else self.continues).append(reach)
                    reach = {}
                case _:
                    self.read(statement, reach)
                    if isinstance(statement, ast.AugAssign):
                        self.use(statement, getattr(statement.target, "id", ""), reach)
                    if isinstance(statement, ast.Return | ast.Raise):
                        reach = {}
                    elif reach:
                        reach = reach | self.assigned(statement)
                    for target in getattr(
                        statement, "targets", [statement] * isinstance(statement, ast.expr)
                    ):
                        self.read(target, reach)  # as in `i, row[i] = ...`
        return reach

    def assigned(self, *nodes: ast.AST) -> Reach:
        """The assignments in some syntax. Of two to one name, as in `a, a = pair`, either may be the last."""
        found = [part for node in nodes for part in own_nodes(node) if part in self.variables]
        return either(*({str(assigned_name(part)): frozenset([part])} for part in found))

    def flow_try(self, statement: ast.Try, reach: Reach) -> Reach:
        anywhere = either(reach, stored(self.assigned(*statement.body))) if reach else {}
        breaks, continues = len(self.breaks), len(self.continues)
        ways = [self.flow([*statement.body, *statement.orelse], reach)]
        for handler in statement.handlers:
            bound = (
                {handler.name: frozenset([handler, UNSET])} if handler.name in self.names and reach else {}
            )
            ways.append(self.flow([*filter(None, [handler.type]), *handler.body], anywhere | bound))
        if statement.finalbody and reach:  # it is also written for each exception, and each early way out
            last = stored(self.assigned(*statement.finalbody))
            for jumps, first in (self.breaks, breaks), (self.continues, continues):
                jumps[first:] = [either(jump, last) if jump else jump for jump in jumps[first:]]
            later = stored(self.assigned(*statement.handlers, *statement.orelse))
            self.flow(statement.finalbody, either(anywhere, later))
        return self.flow(statement.finalbody, either(*ways))

    def flow_match(self, statement: ast.Match, reach: Reach) -> Reach:
        self.read(statement.subject, reach)
        ways = []
        for case in statement.cases:
            matched = self.flow([case.pattern, *filter(None, [case.guard])], reach)
            ways.append(self.flow(case.body, matched))
            reach = either(reach, matched)
        return either(reach, *ways)

    def flow_round(self, loop: ast.For | ast.While, reach: Reach) -> Reach:
        outer = self.breaks, self.continues
        if isinstance(loop, ast.For):
            self.read(loop.iter, reach)
        before = None
        while reach != before:
            self.breaks, self.continues, before = [], [], reach
            head = loop.target if isinstance(loop, ast.For) else loop.test
            after = self.flow([head, *loop.body], reach)
            reach = either(reach, after, *self.continues)
        # A loop's body may be written out more than once, so what leaves it by a `break` must be stored.
        broken = either(*self.breaks)
        broken |= stored({name: nodes for name, nodes in broken.items() if not nodes <= reach[name]})
        self.breaks, self.continues = outer
        return either(self.flow(loop.orelse, reach), broken)

    def read(
        self, node: ast.AST, reach: Reach, hidden: frozenset[str] = frozenset(), eager: bool = False
    ) -> None:
        """Note the uses in an expression or a simple statement. `hidden` names belong to a comprehension."""
        children: Iterable[ast.AST] = ast.iter_child_nodes(node)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in hidden:
            self.use(node, node.id, reach)
        elif isinstance(node, Definition):
            self.captured |= names_in(node) - scope_of(node).names - hidden
            for part in heading_of(node):
                self.captured |= names_in(part)
            return
        elif isinstance(node, Comprehension):
            self.read(node.generators[0].iter, reach, hidden)
            hidden |= loop_names(node)
            if isinstance(node, ast.GeneratorExp) and eager and self.trusts_names:
                self.eager.add(node)
            elif isinstance(node, ast.GeneratorExp):
                self.captured |= names_in(node) - hidden
        callee = getattr(node, "func", None)
        is_eager = getattr(callee, "id", getattr(callee, "attr", "")) in EAGER
        for child in children:
            self.read(child, reach, hidden, is_eager)

    def use(self, node: ast.AST, name: str, reach: Reach) -> None:
        seen = reach.get(name, frozenset())
        for assignment in seen - {UNSET}:
            self.unite({*seen, self.uses.setdefault(node, assignment)})


scope_of = lru_cache(1024)(Scope)


@lru_cache(1024)
def as_try(node: ast.With) -> tuple[ast.expr, ast.Try] | None:
    """The function that a `with` calls, and the `try` that it means if that is `contextlib.suppress`."""
    match node.items:
        case [ast.withitem(ast.Call(function, errors, []), None)]:
            handler = ast.ExceptHandler(ast.copy_location(ast.Tuple(errors, ast.Load()), node), None, [])
            return function, ast.Try(node.body, [handler], [], [])
    return None


def either(*ways: Reach) -> Reach:
    return {name: frozenset().union(*(other.get(name, ()) for other in ways)) for way in ways for name in way}


def stored(reach: Reach) -> Reach:
    return {name: nodes | {UNSET} for name, nodes in reach.items()}


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those below it, except the bodies of functions and classes, and comprehensions' targets."""
    yield node
    if isinstance(node, Definition):
        for part in heading_of(node):
            yield from own_nodes(part)
    elif not isinstance(node, ast.ClassDef):
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and child is node.target):
                yield from own_nodes(child)


def heading_of(node: Definition) -> list[ast.expr]:
    """The expressions of a definition that belong to the scope around it."""
    defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
    return [*getattr(node, "decorator_list", []), *defaults, *annotations_of(node)]


def annotations_of(node: Definition) -> list[ast.expr]:
    """The annotations of a definition, in the order in which Python evaluates them."""
    args = node.args
    parameters = filter(None, [*args.args, *args.posonlyargs, args.vararg, *args.kwonlyargs, args.kwarg])
    return [
        *filter(None, [*(parameter.annotation for parameter in parameters), getattr(node, "returns", None)])
    ]


def has_yield(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Yield | ast.YieldFrom) for part in own_nodes(node))


def assigned_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler():
            return node.name
        case ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
        case ast.alias():
            return (node.asname or node.name).partition(".")[0]
        case ast.arg():
            return node.arg
    return None


@lru_cache(4096)
def names_in(node: ast.AST) -> frozenset[str]:
    return frozenset(part.id for part in ast.walk(node) if isinstance(part, ast.Name))


def loop_names(node: Comprehension) -> frozenset[str]:
    stored = (part for clause in node.generators for part in ast.walk(clause.target))
    return frozenset(name for part in stored if (name := assigned_name(part)))


def forwarded_by(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.keyword(None, ast.Dict(keys, values)):
            return [value for key, value in zip(keys, values) if not key]
        case (
            ast.keyword(None, mapping)
            | ast.For(iter=ast.Call(ast.Attribute(mapping, "items"), [], []))
            | ast.Call(ast.Attribute(ast.Attribute(_, "__dict__"), "update"), [mapping])
            | ast.Call(ast.Name("len"), [mapping], [])
        ):
            return [mapping]
    return []
