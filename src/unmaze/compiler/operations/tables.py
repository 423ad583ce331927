"""Looking things up in a global set or dict. `constants` lays the table out."""

from .. import kinds
from ..constants import MIXER
from ..context import Context
from ..kinds import CHAR, NONE, Array, Maybe, Record, Table, Unsupported
from ..machine import Word
from .comparisons import as_word, equal
from .values import Value, View, branch, concrete, fields, integer, load, load_word, unwrapped, view


def require_hashable(kind: kinds.Kind) -> None:
    for inner in kinds.within(kinds.general(kind)):
        if isinstance(inner, kinds.List | Table) or inner == kinds.RANGE:
            raise Unsupported(f"a {kinds.name(inner)} in a key, a set, or a state that must be remembered")


def digest(code: Context, key: Value, seed: Word) -> Word:
    """A hash in which equal values agree, whatever their kinds."""
    key = concrete(code, key)
    if isinstance(key.kind, Maybe):
        there, absent = unwrapped(key), Value(NONE)
        return branch(
            code,
            key.word.differs(0),
            lambda: integer(digest(code, there, seed)),
            lambda: integer(digest(code, absent, seed)),
        ).word
    if isinstance(key.kind, Record) or key.kind == CHAR:
        items = [integer(key.word)] if key.kind == CHAR else fields(key)
        for item in items:
            seed = digest(code, item, seed)
        last = code.word(len(items))
    elif isinstance(key.kind, Array):
        kind, address, last = view(code, key)
        code.burn(last)
        running = code.cell(seed)
        with code.counting(last) as index:
            running.value = digest(
                code, load(code, kinds.INT if key.kind.type is str else kind, address, index), running.value
            )
        seed = running.value
    else:
        last = code.word(0) if key.kind == NONE else key.word
    return ((seed.shift_unsigned(29) ^ seed) + last.resized(64)) * MIXER


def find(code: Context, table: Value, key: Value) -> Word:
    """The number of the key in the table, or -1."""
    require_hashable(key.kind)
    keys, slots, mask = view(code, table), load_word(code, table.word, 3), load_word(code, table.word, 4)
    slot = code.cell(digest(code, key, code.word(0, 64)).shift_unsigned(32).resized(code.bits))
    found = code.cell(0)
    with code.loop() as end:
        found.value = load_word(code, slots, slot.value & mask) - 1
        code.jump_if(found.value < 0, end)
        code.jump_if(as_word(code, equal(code, load(code, keys.item, keys.address, found.value), key)), end)
        code.burn()
        slot.value += 1
    return found.value


def values(code: Context, table: Value) -> View:
    if not isinstance(table.kind, Table) or table.kind.value is None:
        raise Unsupported(f"{kinds.name(table.kind)} where a dict is needed")
    return View(table.kind.value, load_word(code, table.word, 2), load_word(code, table.word, 1))


def get(code: Context, table: Value, key: Value, default: Value | None = None) -> Value:
    kind, address, _ = values(code, table)
    found = find(code, table, key)
    return branch(
        code,
        found >= 0,
        lambda: load(code, kind, address, found),
        code.give_back if default is None else lambda: default,
    )
