"""The `match` statement. A pattern that fails jumps away, and binds names only once all of it has matched."""

import ast
from collections.abc import Callable
from typing import Any, TypeAlias

from ..ir import Block
from ..syntax.scopes import assigned_name
from ..types.base import UNKNOWN, Unsupported, Value, split
from ..types.comparisons import equal, identical
from ..types.known import concrete, known
from ..types.tuples import Record, record
from ..types.unions import cases, merging
from . import expressions, statements
from .attributes import attribute_or
from .frames import Frame

SEQUENCE, MAPPING, MATCHES_ITSELF = 1 << 5, 1 << 6, 1 << 22
"""Bits of a class's `__flags__`."""

Captures: TypeAlias = dict[str, Value]


def run_match(frame: Frame, node: ast.Match) -> None:
    code, subject = frame.code, expressions.evaluate(frame, node.subject)
    with code.block() as end:
        for case in node.cases:
            with code.block() as failed:
                captures = Matcher(frame, failed).match(case.pattern, subject)
                for name, target in targets_of(case.pattern).items():
                    frame.bind(name, target, captures[name])
                if case.guard:
                    code.jump_if(~expressions.condition(frame, case.guard), failed)
                statements.run_branch(frame, case.body)
                code.jump(end)


def targets_of(pattern: ast.pattern) -> dict[str, ast.AST]:
    parts = (part for part in ast.walk(pattern) if isinstance(part, ast.pattern))
    return {name: part for part in parts if (name := assigned_name(part))}


class Matcher:
    def __init__(self, frame: Frame, failed: Block) -> None:
        self.frame, self.code, self.failed = frame, frame.code, failed

    def match(self, pattern: ast.pattern, subject: Value) -> Captures:
        code, names = self.code, [*targets_of(pattern)]

        def by_class(match: Callable[[Any, Value], Captures]) -> Captures:
            def matched(case: Value) -> Value:
                if case.type.is_opaque or case.cls is None:
                    case.type.refuse("this pattern on {}")
                return record(map(match(pattern, case).__getitem__, names))

            return dict(zip(names, split(cases(code, subject, matched))))

        with self.frame.at(pattern):
            match pattern:
                case ast.MatchValue(value):
                    code.jump_if(~equal(code, subject, expressions.evaluate(self.frame, value)), self.failed)
                case ast.MatchSingleton(value):
                    code.jump_if(~identical(code, subject, known(value)), self.failed)
                case ast.MatchAs(None, name) | ast.MatchStar(name):
                    return {name: subject} if name else {}
                case ast.MatchAs(ast.pattern() as inner, str(name)):
                    return self.match(inner, subject) | {name: subject}
                case ast.MatchOr(options):
                    with merging(code) as merge:
                        for option in options:
                            with code.block() as failed:
                                captures = Matcher(self.frame, failed).match(option, subject)
                                merge.arrive(record(captures[name] for name in names))
                        code.jump(self.failed)
                    return dict(zip(names, split(merge.value)))
                case ast.MatchSequence():
                    return by_class(self.sequence)
                case ast.MatchMapping():
                    return by_class(self.mapping)
                case _:
                    return by_class(self.instance)
        return {}

    def each(self, patterns: list[ast.pattern], subjects: list[Value]) -> Captures:
        return {name: value for pair in zip(patterns, subjects) for name, value in self.match(*pair).items()}

    def sequence(self, pattern: ast.MatchSequence, subject: Value) -> Captures:
        code, parts = self.code, pattern.patterns
        if not subject.cls.__flags__ & SEQUENCE:
            code.jump(self.failed)
        subject = concrete(code, subject)
        if not isinstance(subject.type, Record) and subject.cls not in (tuple, list, range):
            subject.type.refuse("a sequence pattern on {}")
        star = next((at for at, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
        length = subject.length(code)
        code.jump_if(length.differs(len(parts)) if star is None else length < len(parts) - 1, self.failed)
        return self.each(parts, statements.unpack(self.frame, subject, len(parts), star))

    def mapping(self, pattern: ast.MatchMapping, subject: Value) -> Captures:
        code = self.code
        if not subject.cls.__flags__ & MAPPING:
            code.jump(self.failed)
        if getattr(subject.cls, "get", None) is not dict.get or subject.cls.__len__ is not dict.__len__:
            subject.type.refuse("a mapping pattern on {}")
        keys = [expressions.evaluate(self.frame, key) for key in pattern.keys]
        if not all(isinstance(key, ast.Constant) for key in pattern.keys):
            code.guard(code.call(set, record(keys)).length(code).equals(len(keys)))
        for key in keys:
            code.jump_if(~code.call(dict.__contains__, subject, key).truth(code), self.failed)
        captures = self.each(pattern.patterns, [code.call(dict.__getitem__, subject, key) for key in keys])
        if pattern.rest:
            captures[pattern.rest] = rest = code.call(dict, subject)
            for key in keys:
                code.call(dict.__delitem__, rest, key)
        return captures

    def instance(self, pattern: ast.MatchClass, subject: Value) -> Captures:
        code, cls, count = self.code, expressions.evaluate(self.frame, pattern.cls), len(pattern.patterns)
        if not isinstance(cls.constant, type):
            raise Unsupported("a class pattern whose class is not a constant")
        code.jump_if(~code.call(isinstance, subject, cls).truth(code), self.failed)
        positional: Any = getattr(cls.constant, "__match_args__", UNKNOWN)
        if positional is UNKNOWN:
            positional = (None,) * bool(cls.constant.__flags__ & MATCHES_ITSELF)
        names = [*positional[:count], *pattern.kwd_attrs]
        if type(positional) is not tuple or len({*names}) != count + len(pattern.kwd_attrs):
            code.fail()
        values = [
            attribute_or(code, subject, name, lambda found: found, lambda _: code.jump(self.failed))
            if name
            else subject
            for name in names
        ]
        return self.each([*pattern.patterns, *pattern.kwd_patterns], values)
