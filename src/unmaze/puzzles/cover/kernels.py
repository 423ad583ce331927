"""The exact cover search as a Numba kernel. It walks the same tree as `ExactBranching`.

The matrix is in a dense or a sparse form (see `matrix`). For each form, one function *chooses* an option, and
another lists the *choices*: the options of the item that has the fewest. The sparse form also needs an undo.
"""

import numpy as np

from ..kernels.bits import popcount, trailing_zeros
from ..kernels.jit import Numbers, inline, kernel
from ..kernels.lanes import LANES, count_bits, counting_from, load, minimum, nonzero, reduce_min
from .matrix import GROUP, Dense, Indices, Sparse

INDEX, COUNT, END, FIRST = range(4)
"""The columns of `levels`: the next choice, the number of choices, the one to stop at, and their start."""
ITEM, OPTION, COLOUR, WHERE = range(4)
START, LIVE, SETTLED = range(3)
SOLVED = -1
NO_ITEM = 1 << 62
MOST_WORK = 5_000_000


@kernel
def search(
    dense: Dense | None,
    sparse: Sparse | None,
    levels: Numbers,
    choices: Indices,
    depth: int,
    deepest: int,
    budget: int,
    solutions: Indices,
) -> tuple[int, int, int, int, bool]:
    """Backtrack for up to `budget` nodes, and write the solutions to `solutions` unless that is empty.

    Returns the depth (-1 at the end), the nodes, the solutions, the length written, and if a branch was cut.
    """
    nodes = found = written = work = 0
    is_cut = False
    while depth >= 0 and nodes < budget and work < MOST_WORK and written <= len(solutions) // 2:
        option, top = (
            choices[levels[depth, FIRST] + levels[depth, INDEX]],
            levels[depth, FIRST] + levels[depth, COUNT],
        )
        levels[depth, INDEX] += 1
        nodes += 1
        if dense is not None:
            if depth:
                keep_compatible(dense, depth, option)
                dense.sizes[depth, 1] = dense.sizes[depth - 1, 1] - dense.weights[option]
            count = dense_choices(dense, depth, choices, top)
            work += dense.sizes[depth, 0] * dense.holders.shape[1] // 16
        if sparse is not None:
            if depth:
                sparse.uncovered[depth] = sparse.uncovered[depth - 1] - sparse.weights[option]
            # A solution's last option is not applied, since that could rule out thousands in vain.
            count = SOLVED
            if sparse.uncovered[depth]:
                sparse.marks[depth] = sparse.trail[0]
                if depth:
                    sparse_choose(sparse, option)
                count = sparse_choices(sparse, choices, top)
                work += 4 * (sparse.trail[0] - sparse.marks[depth]) + len(sparse.best)
            work += 1
        if count == SOLVED:
            found += 1
            if len(solutions):
                written = write_solution(levels, choices, depth, solutions, written)
        elif count and depth == deepest:
            is_cut = True
        elif count:
            depth += 1
            levels[depth, COUNT], levels[depth, FIRST] = count, top
            continue
        while depth >= 0:
            if sparse is not None and depth and sparse.uncovered[depth]:
                sparse_undo(sparse, depth, choices[levels[depth, FIRST] + levels[depth, INDEX] - 1])
            if levels[depth, INDEX] < min(levels[depth, COUNT], levels[depth, END]):
                break
            levels[depth, INDEX] = 0
            depth -= 1
    return depth, nodes, found, written, is_cut


@inline
def write_solution(levels: Numbers, choices: Indices, depth: int, solutions: Indices, at: int) -> int:
    """Write the current path's length and options from `solutions[at]` on, and return where they end."""
    solutions[at] = depth
    for above in range(1, depth + 1):
        chosen = choices[levels[above, FIRST] + levels[above, INDEX] - 1]
        solutions[at + above] = max(chosen, ~chosen)  # with multiplicities, a choice may be `~option`
    return at + depth + 1


@inline
def keep_compatible(dense: Dense, depth: int, option: int) -> int:
    """Give a level its parent's options that are compatible with `option`. Returns the number of words."""
    words, places, compatible = dense.words[depth], dense.places[depth], dense.compatible[option]
    size = 0
    for at in range(dense.sizes[depth - 1, 0]):
        place = places[size] = dense.places[depth - 1, at]
        word = words[size] = dense.words[depth - 1, at] & compatible[place]
        size += word != 0
    dense.sizes[depth, 0] = size
    return size


@inline
def dense_choices(dense: Dense, depth: int, choices: Indices, top: int) -> int:
    words, places, (size, uncovered) = dense.words[depth], dense.places[depth], dense.sizes[depth]
    if uncovered == 0:
        return SOLVED
    # Covered items have no options either, so a dead end is when too few items still have options.
    stride, coverable, best = dense.holders.shape[1], 0, counting_from(0) | -1
    for first in range(0, stride, LANES):
        counts = counting_from(0) & 0
        for at in range(size):
            counts = counts + count_bits(load(dense.holders, places[at] * stride + first) & words[at])
        coverable += popcount(nonzero(counts))
        best = minimum(best, counts + -1 << 16 | counting_from(first))
    if coverable < uncovered:
        return 0
    return list_dense_holders(dense, depth, size, reduce_min(best) & 0xFFFF, choices, top)


@inline
def list_dense_holders(dense: Dense, depth: int, size: int, item: int, choices: Indices, top: int) -> int:
    """Write the live options that hold an item from `choices[top]` on, in order, and return their number."""
    words, places, count = dense.words[depth], dense.places[depth], 0
    for at in range(size):
        word = np.int64(words[at] & dense.holders[places[at], item])
        while word:
            choices[top + count] = 32 * places[at] + trailing_zeros(word)
            word, count = word & word - 1, count + 1
    return count


@inline
def sparse_choose(sparse: Sparse, option: int) -> None:
    entries, items = sparse.entries, sparse.items
    for entry in range(sparse.option_starts[option], sparse.option_starts[option + 1]):
        item = entries[entry, ITEM]
        items[item, SETTLED] += 1
        invalidate_best(sparse, item)
        rule_out_conflicts(sparse, item, entries[entry, COLOUR])


@inline
def rule_out_conflicts(sparse: Sparse, item: int, colour: int) -> None:
    entries, items = sparse.entries, sparse.items
    for cell in range(items[item, START] + items[item, LIVE] - 1, items[item, START] - 1, -1):
        conflict = sparse.cells[cell]
        if colour == 0 or entries[conflict, COLOUR] != colour:
            rule_out(sparse, entries[conflict, OPTION])


@inline
def rule_out(sparse: Sparse, option: int) -> None:
    """Remove an option: swap each of its entries with the item's last live entry, and shorten that list."""
    entries, items, cells = sparse.entries, sparse.items, sparse.cells
    sparse.trail[0] += 1
    sparse.trail[sparse.trail[0]] = option
    for entry in range(sparse.option_starts[option], sparse.option_starts[option + 1]):
        item, cell = entries[entry, ITEM], entries[entry, WHERE]
        items[item, LIVE] -= 1
        last = items[item, START] + items[item, LIVE]
        other = cells[last]
        cells[cell], cells[last], entries[other, WHERE], entries[entry, WHERE] = other, entry, cell, last
        invalidate_best(sparse, item)


@inline
def sparse_undo(sparse: Sparse, depth: int, chosen: int) -> None:
    for entry in range(sparse.option_starts[chosen], sparse.option_starts[chosen + 1]):
        sparse.items[sparse.entries[entry, ITEM], SETTLED] -= 1
    undo_trail(sparse, depth)


@inline
def undo_trail(sparse: Sparse, depth: int) -> None:
    """Restore the options that a level ruled out. They lie just past the live ones, so only counts change."""
    starts, mark = sparse.option_starts, sparse.marks[depth]
    for at in range(mark + 1, sparse.trail[0] + 1):
        for entry in range(starts[sparse.trail[at]], starts[sparse.trail[at] + 1]):
            sparse.items[sparse.entries[entry, ITEM], LIVE] += 1
            invalidate_best(sparse, sparse.entries[entry, ITEM])
    sparse.trail[0] = mark


@inline
def invalidate_best(sparse: Sparse, item: int) -> None:
    sparse.best[min(item >> GROUP, len(sparse.best) - 1)] = -1


@inline
def sparse_choices(sparse: Sparse, choices: Indices, top: int) -> int:
    items, best = sparse.items, NO_ITEM
    for group in range(len(sparse.best)):
        if sparse.best[group] < 0:
            own = NO_ITEM
            for item in range(group << GROUP, min(group + 1 << GROUP, len(items))):
                own = min(own, NO_ITEM if items[item, SETTLED] else items[item, LIVE] << 32 | item)
            sparse.best[group] = own
        best = min(best, sparse.best[group])
    return list_sparse_holders(sparse, best & 0xFFFFFFFF, choices, top)


@inline
def list_sparse_holders(sparse: Sparse, item: int, choices: Indices, top: int) -> int:
    """Write the live options that hold an item from `choices[top]` on, in order, and return their number."""
    start, count = sparse.items[item, START], sparse.items[item, LIVE]
    for at in range(count):
        choices[top + at] = sparse.entries[sparse.cells[start + at], OPTION]
    sort(choices, top, count)
    return int(count)


@inline
def sort(values: Indices, first: int, count: int) -> None:
    """Shellsort: as quick as insertion sort on two or three values, and not quadratic on thousands."""
    gap = count
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for end in range(first + gap, first + count):
            value, at = values[end], end
            while at >= first + gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
