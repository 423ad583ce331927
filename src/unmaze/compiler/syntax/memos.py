"""Finds a memo that a function keeps in a dict of its own, and rewrites its use as one expression.

    if key in memo:
        return memo[key]
    memo[key] = value = ...        becomes        return Memoized(memo, key, compute, the inputs of compute)
    return value

The forms with `not in`, `get` and `except KeyError` are alike, and so is a *lazy attribute*, which is
assigned under `if self.name is None`. A miss must give just what it stores.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from copy import copy, deepcopy
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from .scopes import Comprehension, Scope, assigned_name, has_yield, names_in, own_nodes
from .source import Definition

RETURNED = "return"


Item: TypeAlias = ast.Subscript | ast.Attribute
"""`memo[key]`, or a lazy attribute, whose key is its object."""


class Memoized(ast.expr):
    """The value of an item if it is there, or else `compute(*inputs)`."""

    _fields = "item", "inputs"
    item: Item
    inputs: list[ast.Name]
    compute: ast.FunctionDef
    determined: frozenset[str]
    """The locals whose values follow from the key."""
    none_is_missing: bool


class Lookup(NamedTuple):
    """Statements that look in a memo."""

    item: Item
    target: str
    """What takes the value on a hit: a local, `RETURNED`, or the text of `item` if later code reads that."""
    miss: list[ast.stmt]
    length: int = 1
    none_is_missing: bool = False


@lru_cache(1024)
def items_in(function: Definition) -> dict[str, Item]:
    """The items that a function both looks up as in a memo and assigns to, by their text."""
    nodes = [*ast.walk(function)]
    blocks = (block for node in nodes for block in blocks_of(node))
    items = [found.item for block in blocks for at in range(len(block)) if (found := lookup_in(block[at:]))]
    stores = [node for node in nodes if isinstance(node, Item) and not is_load(node)] if items else []
    return {ast.unparse(item): item for item in items if any(is_same(item, store) for store in stores)}


@lru_cache(1024)
def with_memos(function: ast.FunctionDef, items: frozenset[str]) -> ast.FunctionDef:
    """A copy of a function in which the look-ups of these items are rewritten, as far as they can be."""
    rewriter = Rewriter(deepcopy(function), items)
    if not any(isinstance(node, ast.Nonlocal) and node not in function.body for node in ast.walk(function)):
        rewriter.rewrite(rewriter.function.body, [], is_last=True)
    return rewriter.function if rewriter.has_changed else function


def key_of(item: Item) -> ast.expr:
    return item.slice if isinstance(item, ast.Subscript) else item.value


def blocks_of(node: ast.AST) -> list[list[ast.stmt]]:
    return [block for name in ("body", "orelse") if isinstance(block := getattr(node, name, None), list)]


def lookup_in(statements: list[ast.stmt]) -> Lookup | None:
    """The look-up with which these statements begin, if they do."""
    match statements:
        case [ast.If(ast.Compare(key, [ast.In()], [memo]), hit, miss), *_]:
            return lookup(ast.Subscript(memo, key, ast.Load()), hit, miss)
        case [ast.If(ast.Compare(key, [ast.NotIn()], [memo]), miss, hit), *_]:
            return lookup(ast.Subscript(memo, key, ast.Load()), hit, miss)
        case [ast.Try(hit, [ast.ExceptHandler(ast.Name("KeyError"), None, miss)], [], []), *_]:
            if isinstance(item := getattr(hit[0], "value", None), ast.Subscript):
                return lookup(item, hit, miss)
        case [
            ast.If(ast.Compare(ast.Attribute() as item, [ast.IsNot()], [ast.Constant(None)]), hit, miss),
            *_,
        ]:
            return lookup(item, hit, miss)
        case [ast.If(ast.Compare(ast.Attribute() as item, [ast.Is()], [ast.Constant(None)]), miss, hit), *_]:
            return lookup(item, hit, miss)
        case [ast.If(ast.Compare(ast.NamedExpr(ast.Name(name), source))) as test, *_]:
            return lookup_by_get(name, source, test, 1)
        case [ast.Assign([ast.Name(name)], source), ast.If(ast.Compare(ast.Name(tested))) as test, *_]:
            return lookup_by_get(name, source, test, 2) if name == tested else None
    return None


def lookup(item: Item, hit: list[ast.stmt], miss: list[ast.stmt]) -> Lookup | None:
    if not (is_path(item.value) and is_display(key_of(item))):
        return None
    match hit:
        case []:
            return Lookup(item, ast.unparse(item), miss)
        case [ast.Return(value)] if value and is_same(value, item):
            return Lookup(item, RETURNED, miss)
        case [ast.Assign([ast.Name(name)], value)] if is_same(value, item):
            return Lookup(item, name, miss)
    return None


def lookup_by_get(name: str, source: ast.expr, statement: ast.If, length: int) -> Lookup | None:
    match source, statement.test:
        case (
            ast.Call(ast.Attribute(memo, "get"), [key] | [key, ast.Constant(None)], []),
            ast.Compare(_, [ast.Is() | ast.IsNot() as relation], [ast.Constant(None)]),
        ) if (found := lookup(ast.Subscript(memo, key, ast.Load()), [], [])) and name not in names_in(
            found.item
        ):
            miss, hit = (statement.body, statement.orelse)[:: 1 if isinstance(relation, ast.Is) else -1]
            unset = ast.Assign([ast.Name(name, ast.Store())], ast.Constant(None))
            miss = [ast.fix_missing_locations(ast.copy_location(unset, statement)), *miss]
            match hit:
                case []:
                    return Lookup(found.item, name, miss, length, none_is_missing=True)
                case [ast.Return(ast.Name(returned))] if returned == name:
                    return Lookup(found.item, RETURNED, miss, length, none_is_missing=True)
    return None


class Rewriter:
    """Rewrites the memos of one function, in place."""

    def __init__(self, function: ast.FunctionDef, items: frozenset[str]) -> None:
        self.function, self.items, self.scope, self.has_changed = function, items, Scope(function), False

    def rewrite(self, block: list[ast.stmt], before: list[ast.stmt], is_last: bool) -> None:
        """Rewrite a block, which directly follows `before`. If it `is_last`, the function ends with it."""
        for at, statement in enumerate(block):
            earlier = [*before, *block[:at]]
            found = lookup_in(block[at:])
            if found and (new := self.replacement(found, earlier, block[at + found.length :], is_last)):
                block[at:] = [ast.fix_missing_locations(ast.copy_location(new[0], statement)), *new[1:]]
            elif isinstance(statement, ast.If):
                for inner in blocks_of(statement):
                    self.rewrite(
                        inner, [*earlier, ast.Expr(statement.test)], is_last and statement is block[-1]
                    )
            elif isinstance(statement, ast.For | ast.While):
                self.rewrite(statement.body, [], is_last=False)

    def replacement(
        self, found: Lookup, before: list[ast.stmt], rest: list[ast.stmt], is_last: bool
    ) -> list[ast.stmt]:
        """The statements that can replace a look-up and the `rest` of its block, if any can."""
        item, target, miss = found.item, found.target, found.miss
        if ast.unparse(item) not in self.items:
            return []
        result = item if target == ast.unparse(item) else ast.Name(target, ast.Load())
        if target == RETURNED or (len(rest) == 1 and is_same(rest[0], ast.Return(result))):
            ends = is_last or any(isinstance(last, ast.Return) for last in [*miss, *rest][-1:])
            value = self.memoized(found, [*miss, *rest], before) if ends else None
            return [ast.Return(value)] if value else []
        outside = {node.id for node in self.nodes_outside(miss) if isinstance(node, ast.Name)}
        if (
            any(isinstance(node, ast.Return) for node in walk(miss))
            or (assigned_in(miss) - {target}) & outside
        ):
            return []
        if result is item:
            rest = AsLocal(item).in_copy_of(rest)
            if assigned_in(rest) & {target, *names_in(item)}:
                return []
        readers = walk(rest) if result is item else self.nodes_outside(miss)
        reads = sum(isinstance(node, ast.Name) and node.id == target and is_load(node) for node in readers)
        if reads < found.length:  # a look-up of two statements reads its target once, to test it
            return []  # what is stored and not used is a record, for the user to read after the search
        value = self.memoized(found, [*miss, ast.Return(result)], before)
        return [ast.Assign([ast.Name(target, ast.Store())], value), *rest] if value else []

    def memoized(self, found: Lookup, body: list[ast.stmt], before: list[ast.stmt]) -> Memoized | None:
        """The expression for a look-up, if on a miss `body` returns whatever it stores."""
        item, scope = found.item, self.scope
        stores = {node for node in walk(body) if is_same(node, item) and not is_load(node)}
        if not stores or not stores <= {*returned_stores(body, None)} or not can_be_function(body):
            return None
        if not names_in(key_of(item)) <= scope.names or names_in(item.value) & assigned_in(
            self.function.body
        ):
            return None
        if assigned_in(body) & {*names_in(item), *scope.globals, *scope.nonlocals}:
            return None
        assigned_outside = scope.names & {assigned_name(node) for node in self.nodes_outside(body)}
        body = AsLocal(item).in_copy_of(body)
        inputs = parameters_read(self.defined(body, sorted(assigned_outside)))
        node = Memoized()
        node.item, node.inputs = item, [ast.Name(name, ast.Load()) for name in inputs]
        node.compute, node.determined = self.defined(body, inputs), determined_by(key_of(item), before)
        node.none_is_missing, self.has_changed = found.none_is_missing, True
        return node

    def nodes_outside(self, statements: list[ast.stmt]) -> set[ast.AST]:
        return {*ast.walk(self.function)} - {*walk(statements)}

    def defined(self, body: list[ast.stmt], parameters: Iterable[str]) -> ast.FunctionDef:
        function = copy(self.function)
        function.body, function.decorator_list, function.returns = body, [], None
        function.args = ast.arguments([], [ast.arg(name) for name in parameters], None, [], [], None, [])
        return ast.fix_missing_locations(function)


class AsLocal(ast.NodeTransformer):
    """Replaces `memo[key]` by a local with that text as its name, except in inner scopes."""

    def __init__(self, item: Item) -> None:
        self.item = item

    def in_copy_of(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [*map(self.visit, deepcopy(statements))]

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, Item) and is_same(node, self.item):
            return ast.copy_location(ast.Name(ast.unparse(node), node.ctx), node)
        return node if isinstance(node, Definition | Comprehension) else self.generic_visit(node)


def can_be_function(body: list[ast.stmt]) -> bool:
    """Whether statements mean the same as the body of a function of their own."""
    looped = {
        *walk(part for node in walk(body) if isinstance(node, ast.For | ast.While) for part in node.body)
    }
    jumps = {node for node in walk(body) if isinstance(node, ast.Break | ast.Continue)}
    return jumps <= looped and not any(has_yield(each) or "super" in names_in(each) for each in body)


def returned_stores(block: Sequence[ast.stmt], after: ast.stmt | None) -> Iterator[ast.expr]:
    """The targets of the assignments whose value the next statement returns. `after` follows the block."""
    for statement, following in zip(block, [*block[1:], after]):
        if isinstance(statement, ast.Assign) and isinstance(following, ast.Return) and following.value:
            targets = statement.targets
            is_kept = is_display(statement.value) and not names_in(statement.value) & assigned_in([statement])
            same = [*targets, *[statement.value] * is_kept]
            items = [target for target in targets if not isinstance(target, ast.Name)]
            if len(items) == 1 and any(is_same(following.value, each) for each in same):
                yield items[0]
        elif isinstance(statement, ast.If | ast.For | ast.While):
            for inner in blocks_of(statement):
                yield from returned_stores(inner, following if isinstance(statement, ast.If) else None)


def determined_by(key: ast.expr, before: list[ast.stmt]) -> frozenset[str]:
    """The names in a key, and those that the statements before it put into these or take out of them."""
    determined, changed = names_in(key), set[str]()
    facts = []
    for statement in reversed(before):
        match statement:
            case ast.Assign([target], value) if is_display(target) and is_display(value):
                left, right = names_in(target), names_in(value)
                if not (left | right) & changed and not left & right:
                    facts += [(right, left), *[(left, right)] * isinstance(target, ast.Name)]
        changed |= assigned_in([statement])
    for _ in facts:
        determined = determined.union(*(then for given, then in facts if given <= determined))
    return determined


def parameters_read(function: ast.FunctionDef) -> list[str]:
    """The parameters whose values a function may read."""
    scope = Scope(function)
    read = {scope.variables[assignment] for assignment in scope.uses.values()}
    return [arg.arg for arg in scope.parameters if scope.variables[arg] in read or arg.arg in scope.shared]


def walk(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def assigned_in(statements: Iterable[ast.stmt]) -> set[str]:
    return {
        name for statement in statements for node in own_nodes(statement) if (name := assigned_name(node))
    }


def is_load(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def is_path(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and is_path(node.value))


def is_display(node: ast.expr) -> bool:
    """Whether an expression is a name, a constant, or a tuple of such expressions."""
    return (
        all(map(is_display, node.elts))
        if isinstance(node, ast.Tuple)
        else isinstance(node, ast.Name | ast.Constant)
    )


def is_same(a: ast.AST, b: ast.AST) -> bool:
    return type(a) is type(b) and ast.unparse(a) == ast.unparse(b)
