"""Guesses which branches a whole call will never take, so that what they hold need not compile.

A wrong guess is still exact, since Python then makes the call again. But it wastes the compiling and the run,
where a refusal would have been quick and given its reason. So only these count as unlikely:

- a report of an error: it raises an error, exits with one, warns, or handles an error that is not routine;
- a branch that an option must switch on, as in `if verbose:`, `if hook is not None:` or `if way == "dfs":`;
- input, a file or a log under an `if`, unless that looks like success or like a report of progress.
"""

import ast
import re
from collections.abc import Sequence

from ..syntax.scopes import scope_of
from ..syntax.source import Definition

SWITCHES = re.compile(
    r"debug|verbos|trac(e|ing)|(?<![a-z])log(?!ic)|show|display|draw|plot|visual|animat|interactive|profil",
    re.I,
)
SILENCERS = re.compile("quiet|silent", re.I)
ERRORS = re.compile("Error$|^Exception$|Invalid|Illegal|Interrupt")
ROUTINE_ERRORS = re.compile("KeyError|IndexError|LookupError|StopIteration")
TALKS = re.compile(r"a call to (\w+\.)?(input|open|write|debug|info|log|pprint|getLogger)$")
EXPECTED = re.compile(r"%|==|^not |found|goal|sol[uv]|done|complete|finish|best|result|path", re.I)
LEAVING = ast.Return | ast.Break | ast.Raise
DIAGNOSTICS = re.compile(
    r"a call to (\w+\.)?(warn|warning|error|critical|exception|print_exc|print_stack|breakpoint|set_trace)$"
)


def is_unlikely(nodes: Sequence[ast.AST], guarded_by: ast.AST | None, function: ast.AST, reason: str) -> bool:
    """Whether a branch is unlikely, given what chooses it and the reason why it does not compile."""
    if DIAGNOSTICS.match(reason) or reports_error(nodes[-1]) or isinstance(guarded_by, ast.Assert):
        return True
    match guarded_by:
        case ast.ExceptHandler(caught):
            names = ast.unparse(caught) if caught else "Exception"
            return any(map(ERRORS.search, re.findall(r"\w+", names))) and not ROUTINE_ERRORS.search(names)
        case ast.If(test, body) if nodes[0] in body and isinstance(function, Definition):
            is_expected = EXPECTED.search(ast.unparse(test)) or isinstance(body[-1], LEAVING)
            return needs_option(test, True, function) or bool(TALKS.search(reason) and not is_expected)
        case ast.If(test) if isinstance(
            function, Definition
        ):  # most of a search may follow `if not self.queue:`
            is_named = SWITCHES.search(ast.unparse(test)) or not isinstance(test, ast.UnaryOp)
            return bool(is_named) and needs_option(test, False, function)
        case ast.IfExp(test, body) if isinstance(function, Definition):
            return needs_option(test, nodes[0] is body, function)
        case ast.BoolOp(operator, tests) if isinstance(function, Definition):
            before = tests[: tests.index(nodes[0])]  # type: ignore[arg-type]
            return any(needs_option(test, isinstance(operator, ast.And), function) for test in before)
    return False


def may_talk(nodes: Sequence[ast.AST]) -> bool:
    """Whether a branch has a call that would make it unlikely, once that call has been refused."""
    called = (part.func for node in nodes for part in ast.walk(node) if isinstance(part, ast.Call))
    reasons = (f"a call to {ast.unparse(function).rpartition('.')[2]}" for function in called)
    return any(TALKS.match(reason) or DIAGNOSTICS.match(reason) for reason in reasons)


def reports_error(last: ast.AST) -> bool:
    match last:
        case ast.Raise(None):
            return True
        case ast.Raise(ast.Call(named) | named) if named:
            return bool(ERRORS.search(ast.unparse(named)))
        case ast.Expr(ast.Call(named, [status])) if ast.unparse(named) in ("exit", "quit", "sys.exit"):
            return isinstance(status, ast.JoinedStr | ast.UnaryOp) or bool(getattr(status, "value", 0))
    return False


def needs_option(test: ast.expr, truth: bool, function: Definition) -> bool:
    """Whether a test has this truth only if some option is on."""
    match test:
        case ast.UnaryOp(ast.Not(), inner) | ast.Compare(inner, [ast.Is()], [ast.Constant(None)]):
            return needs_option(inner, not truth, function)
        case ast.Compare(inner, [ast.IsNot()], [ast.Constant(None)]):
            return needs_option(inner, truth, function)
        case ast.BoolOp(operator, tests):
            needs = [needs_option(each, truth, function) for each in tests]
            return any(needs) if isinstance(operator, ast.And) == truth else all(needs)
        case ast.Compare(left, _, [right]):
            is_choice = is_given(left, function) and all(map(is_word, getattr(right, "elts", [right])))
            return is_choice or bool(SWITCHES.search(ast.unparse(test)))
        case ast.Call():
            return truth and bool(re.search("debug|verbos|enabled", ast.unparse(test), re.I))
    if SILENCERS.search(text := ast.unparse(test)):
        return not truth
    return truth and (bool(SWITCHES.search(text)) or is_flag(test, function))


def is_word(node: ast.expr) -> bool:
    """Whether it is a string that is longer than a square of a board."""
    return isinstance(node, ast.Constant) and type(node.value) is str and len(node.value) > 2


def is_given(node: ast.expr, function: Definition) -> bool:
    """Whether it is a name that the function never assigns, or an attribute of one."""
    if isinstance(node, ast.Attribute):
        return is_given(node.value, function)
    assigned = (part for part in scope_of(function).variables if isinstance(part, ast.Name))
    return isinstance(node, ast.Name) and all(part.id != node.id for part in assigned)


def is_flag(node: ast.expr, function: Definition) -> bool:
    """Whether it is an optional parameter, a variable from outside, or an attribute of that or of `self`."""
    root, args = ast.unparse(node).partition(".")[0], function.args
    positional = [*args.posonlyargs, *args.args]
    required = {parameter.arg for parameter in positional[: len(positional) - len(args.defaults)]} - {"self"}
    return is_given(node, function) and root not in required
