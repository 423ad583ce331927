"""The lambda in `defaultdict(lambda: ...)`, which a whole call can hand back if it captures nothing."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from types import FunctionType

from ...model.functions import codes_in
from ..context import Context
from ..syntax.source import definition
from .base import Keywords, Type, Value


@dataclass(frozen=True)
class Lambda(Type):
    """A value is an address that only stands for the function's identity."""

    outermost: FunctionType
    number: int
    """Which of the code objects within the outermost function is the lambda's."""

    @staticmethod
    def of(code: Context, outermost: FunctionType, node: ast.Lambda) -> "Lambda | None":
        def find() -> Lambda | None:
            for number, own in enumerate(codes_in(outermost.__code__)):
                typ, is_near = Lambda(outermost, number), own.co_firstlineno == node.lineno
                is_plain = own.co_name == "<lambda>" and not own.co_freevars
                if is_near and is_plain and ast.dump(definition(typ.made())) == ast.dump(node):
                    return typ
            return None

        found: Lambda | None = code.inference.once((outermost, node), find)
        return found

    def made(self) -> FunctionType:
        return FunctionType([*codes_in(self.outermost.__code__)][self.number], self.outermost.__globals__)

    def call(self, code: Context, callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return code.call(code.inference.once(self, self.made), *arguments, **keywords)
