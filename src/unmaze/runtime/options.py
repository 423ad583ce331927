"""The options that mean the same on every verb."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, Self, TypedDict

from ..errors import InputError, quoted, whole_number

ENGINES = ("auto", "python", "native")


class Keywords(TypedDict, total=False):
    """The options as a caller writes them."""

    engine: Literal["auto", "python", "native"]
    timeout: float | None
    max_nodes: int | None
    max_depth: int | None


@dataclass(frozen=True)
class Options:
    """The options, checked."""

    engine: str = "auto"
    timeout: float | None = None
    max_nodes: int | None = None
    max_depth: int | None = None

    @classmethod
    def of(cls, verb: str, keywords: Mapping[str, Any], refused: Collection[str] = ()) -> Self:
        checked = {}
        for name, value in keywords.items():
            if name not in CHECKS:
                raise TypeError(f"{verb}() got an unexpected keyword argument {name!r}")
            if value is not None:
                if name in refused:
                    raise InputError(f"{verb} cannot honour the option {name}")
                checked[name] = CHECKS[name](name, value)
        return cls(**checked)


def engine_name(name: str, value: Any) -> str:
    if value not in ENGINES:
        raise InputError(f"{name} must be 'auto', 'python' or 'native', not {quoted(value)}")
    return str(value)


def seconds(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{name} must be a number of seconds, 0 or more, not {quoted(value)}")
    return float(value)


CHECKS: dict[str, Any] = {
    "engine": engine_name,
    "timeout": seconds,
    "max_nodes": lambda name, value: whole_number(name, value, 1),
    "max_depth": lambda name, value: whole_number(name, value, 0),
}
