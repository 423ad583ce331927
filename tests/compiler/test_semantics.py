"""Laziness, aliasing, scopes and exceptions in compiled code, and a seeded part of `enumerated`.

Each function takes 0, 1 or 2. A `case_` must compile to the same value. A `left_` may be left to Python.
"""

import itertools
from collections import OrderedDict, namedtuple
from functools import cache, partial, reduce
from itertools import chain, pairwise, product
from typing import NamedTuple

import enumerated
import pytest

pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
    pytest.mark.usefixtures("unoptimized"),
]


# An attribute that the compiler does not know is taken for a method, and so is true.
class Walk(NamedTuple):
    at: int
    done: bool
    WRAPS = False


def case_class_constant(x):
    return 1 if Walk(x, False).WRAPS else 0


def left_mistyped_field(x):
    return 1 if Walk(x, False).dnoe else 0


def case_range_start(x):
    return 1 if range(x, 9).start else 0


# A type loses what sets it apart: frozen or not, a view or an iterator, its own operators, bool or int.
BANNED = frozenset({1, 2})
ROADS = {0: {1: 2}, 1: {}, 2: {0: 1}}


def case_frozenset_in_place(x):
    base, total = BANNED | {x}, 0
    for y in (7, 8, 9):
        trial = base
        trial |= {y}
        total += len(trial)
    return total


def case_truth_of_keys(x):
    return 1 if ROADS[x].keys() else 0


class Vector(namedtuple("Vector", "x y")):
    def __rmul__(self, k):
        return Vector(k * self.x, k * self.y)


def case_reflected_operator(x):
    return tuple(2 * Vector(x, 1))


def case_bool_in_set(x):
    return tuple(sorted({True, 5, 6} & {x})), tuple(sorted({x} & {True, 5, 6}))


# `cache` is dropped, though it shares its result and hashes its arguments.
@cache
def cached_generator(x):
    yield x
    yield x + 1


@cache
def cached_list(x):
    return [x, x + 1]


@cache
def cached_sum(items):
    return sum(items)


def left_cached_generator(x):
    return tuple(cached_generator(x % 2))


def left_cached_list(x):
    items = cached_list(x % 2)
    items.append(9)
    return tuple(items)


def left_cached_unhashable(x):
    return cached_sum([x, 1])


# What Python does lazily is done early, or late.
def drain(stack):
    while stack:
        yield stack.pop()


def fresh(items, seen):
    for item in items:
        if item not in seen:
            seen.add(item)
            yield item


def extend(items):
    yield from items


def case_chosen_generator(x):
    stack = [1, 2, 3, x]
    for _ in drain(stack) if x % 2 else range(3):
        break
    return tuple(stack)


def case_zip_stops_early(x):
    seen = set()
    return tuple(b for _, b in zip(range(2), fresh((x, 1, 2, 3, 4), seen))), len(seen)


def case_helper_with_a_methods_name(x):
    k = 1
    later = extend(v + k for v in (x, 2))
    k = 100
    return tuple(later)


def case_pairwise_sees_changes(x):
    items, total = [x, 1, 2, 3, 4], 0
    for i, (a, b) in enumerate(pairwise(items)):
        if i + 2 < len(items):
            items[i + 2] += a
        total += b
    return total


def case_reduce_interleaves(x):
    log = []

    def add(a, b):
        log.append(b)
        return a + b

    return reduce(add, (v + len(log) for v in (x, 1, 2, 3)))


def case_list_is_empty_during_sort(x):
    items = [x, 1, 1, 2, x, x]
    items.sort(key=items.count)
    return tuple(items)


# Iterators
def case_iterator_is_shared(x):
    items = iter((x, 1, 2, 3, 4, 5))
    first, found = next(items), 2 in items
    return first, found, list(zip(items, items))


def case_first_source_is_read_at_once(x):
    items, k = [x], 1
    later = (v + k for v in items)
    items.append(5)
    items, k = [9], 10
    return list(later)


def case_zip_takes_one_too_many(x):
    items = iter(range(5))
    return list(zip(items, range(x))), list(items)


def case_product_of_no_repeats_reads_nothing(x):
    items = iter((1, 2))
    return list(product(items, repeat=x)), list(items)


def case_chain_starts_each_source_late(x):
    table = {x: 0}
    keys = chain((7,), table)
    table[5] = 0
    return list(keys)


def case_generator_keeps_its_arguments(x):
    stack = [1, 2]
    items = drain(stack)
    stack.append(x)
    stack = [8]
    return next(items), list(map(abs, items)), stack


def case_unpacking_reads_one_more(x):
    log = []
    try:
        a, b = (log.append(v) or v for v in range(x + 1))
    except ValueError:
        a = b = None
    return a, b, log


def case_unpacking_stops_before_an_error(x):
    try:
        _a, _b = (1 // (3 - v) for v in range(x + 4))
    except ZeroDivisionError:
        return "read too far"
    except ValueError:
        return "too many"


def left_spreading_is_no_error_of_the_items(x):
    try:
        return divmod(*range(x + 1))
    except ValueError:
        return None


def left_stop_iteration_ends_a_map(x):
    items = iter(range(x))
    try:
        return list(map(lambda _: next(items), range(3)))  # noqa: C417
    except StopIteration:
        return None


class Backwards(namedtuple("Backwards", "x y")):
    def __reversed__(self):
        yield 7


def left_reversed_of_its_own(x):
    return list(reversed(Backwards(x, 1)))


# Aliases, and change during a loop
def case_rows_are_one_list(x):
    grid = [[0] * 2] * 2
    grid[0][x % 2] = "a"
    return grid


def case_literal_is_new_each_time(x):
    rows = [[1, 2] for _ in range(3)]
    rows[x].append(None)
    return rows, rows[0] is rows[1]


def case_alias_in_a_tuple_and_a_dict(x):
    items = []
    pair, table = (items, [x]), dict.fromkeys("ab", items)
    pair[x % 2].append(1.5)
    table["a"] += [True]
    return items, pair, table


def case_list_changes_in_its_loop(x):
    items, seen = [3, x, 1, 4], []
    for item in items:
        seen.append(item)
        if item == 1:
            items.remove(item)
        elif item == 4:
            items += 5, 6
    return seen, [items.pop() for _ in reversed(items)]


def case_values_change_in_their_loop(x):
    table, seen = {0: x, 1: 1, 2: 2}, []
    values = table.values()
    for key, value in table.items():
        table[(key + 1) % 3] += value
        seen.append(value)
    table[9] = None
    return seen, list(values)


def left_keys_change_in_their_loop(x):
    table = {0: 0, 1: 1}
    for key in table:
        del table[key]
        table[key + x] = 0
    return table


def case_containers_take_themselves(x):
    items, members, table = [x, 1], {x, 5}, {x: 1}
    items[1:1] = items
    items += items
    members ^= members
    table.update(table)
    return items, members, table


def left_set_loses_itself(x):
    members = {x, 5}
    members -= members
    return members


def case_order_of_assignments(x):
    items, i = [0, 1, 2], 0
    i, items[i] = x, 7
    items[items[1] % 3], items[1] = items[1], 0
    a = b = [i]
    a += [items.pop() - items.pop()]
    return items, b


def case_copy_of_a_global(x):
    table, row = dict(ROADS[0]), ROADS[x].copy()
    table[x] = row[x] = "a"
    return table, row, ROADS


# Scopes
def case_closures_bind_late(x):
    def get(early=x):
        return early, x

    x += 10
    return get(), partial(get, 3)()


def case_nonlocal_in_an_expression(x):
    def bump():
        nonlocal x
        x += 1
        return x

    x += bump()
    return x + bump() + x, (x, bump(), x), x < bump() <= x, (x * bump()) & 255


def case_comprehension_has_its_own_names(x):
    squares = [x * x for x in range(x + 1) if (last := x) != 1]
    return x, squares, last


def case_default_is_made_once(x):
    def note(v, seen=[]):  # noqa: B006
        seen.append(v)
        return len(seen)

    return [note(v) for v in range(x + 1)]


def case_loop_else(x):
    for item in (None, 1, "a"):
        if item == x:
            found = item
            break
    else:
        found = "none"
    return found, item


def left_name_is_unbound(x):
    for _ in range(x):
        y = x
    return y


def left_name_of_an_exception_is_deleted(x):
    error = 5
    try:  # noqa: SIM105
        x = 1 // x
    except ZeroDivisionError as error:  # noqa: F841
        pass
    return error


def case_wrong_call_is_not_reached(x):
    return Walk(*(x, 1, 2)) if x > 5 else fresh(x) if x > 6 else x


# Exceptions
def case_handler_sees_what_was_done(x):
    items, step = [], 0
    try:
        step = 1
        items.extend(6 // (x - v) for v in range(2))
        step = (2, 3)[x]
    except ZeroDivisionError:
        items.append("zero")
    except LookupError:
        items.append("index")
    return items, step


def guarded(x):
    try:
        yield 1 // x
    except (ZeroDivisionError, IndexError):
        yield -1


def case_generator_does_not_catch_its_readers_error(x):
    try:
        return [(5,)[v] for v in guarded(x)]
    except IndexError:
        return None


def case_else_and_handlers_are_outside(x):
    try:
        try:
            y = {0: 0, 1: 1}[x]
        except KeyError:
            return min(())
        except ZeroDivisionError:
            return "inner"
        else:
            return 1 // y
    except (ValueError, ArithmeticError):
        return "outer"


def left_masked_sum_fails_in_order(x):
    try:
        return ((x + 1) * 2 + (None, 1, 2)[x]) & (1 // x)
    except ZeroDivisionError:
        return "the mask came first"


def left_sum_fails_before_its_next_term(x):
    try:
        return x + (1, "a")[x % 2] + 1 // (x - 1)
    except ZeroDivisionError:
        return "the last term came first"


def left_count_is_too_large(x):
    try:
        return list(itertools.combinations((1, 2), -(2**70) * x))
    except ValueError:
        return None


def left_generator_is_closed(x):
    log = []

    def items():
        try:
            yield x
        except BaseException:
            log.append("closed")

    return next(items()), log


def case_lone_star_is_read_after_the_keywords(x):
    items = [x, 1, 2]
    return (lambda a, b, last: (a, b, last))(*items, last=items.pop())


def case_other_set_is_read_first(x):
    members = {x, 1}
    return members.symmetric_difference(members.add(9) or v for v in (1, 3))


class Sevens(OrderedDict):
    def __getitem__(self, key):
        return 7


SEVENS, MOVED = Sevens({0: 1}), OrderedDict({0: 1, 1: 2})
MOVED.move_to_end(0)


def left_copy_goes_through_getitem(x):
    return dict(SEVENS)


def left_order_beneath_an_ordered_dict(x):
    return list(dict.keys(MOVED))


def case_copy_of_an_ordered_dict(x):
    return {**MOVED, x: 5}


NO_MEMBERS = set()


def case_loop_over_a_set_that_is_always_empty(x):
    for member in set(NO_MEMBERS):
        x += member
    return sum(set(NO_MEMBERS), x), [member for member in frozenset()]  # noqa: C416


def case_operators_by_name(x):
    return int.__and__(x > 0, True), (x + 0.5).__add__((1, None, True)[x]) is NotImplemented


@pytest.mark.parametrize("name", [name for name in globals() if name.startswith(("case_", "left_"))])
def test_function(name):
    verdict = enumerated.check(globals()[name], [(0,), (1,), (2,)])
    assert name.startswith("left_") or verdict == (enumerated.COMPILED, "always")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_python_lists():
    verdicts = {True: [], False: []}
    for case in itertools.islice(enumerated.shuffled(step=11), 500):
        if len(tried := verdicts[case.is_valid()]) < 30:
            tried.append(case.check()[0])
    assert verdicts[True].count(enumerated.COMPILED) >= 5
