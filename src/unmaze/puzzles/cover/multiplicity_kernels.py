"""The exact cover search with multiplicities as a Numba kernel, on the tree of `MultiplicityBranching`.

Among a level's choices, `~option` completes a solution, and `option` is a node to go on from. A level has
both if more options may extend the solution. `kernels.search` is separate, to spare its nodes this work.
"""

from ..kernels.jit import Numbers, inline, kernel
from ..kernels.lanes import LANES, count_bits, counting_from, load, minimum, reduce_min
from .kernels import (
    COLOUR,
    COUNT,
    END,
    FIRST,
    INDEX,
    ITEM,
    LIVE,
    MOST_WORK,
    NO_ITEM,
    OPTION,
    START,
    keep_compatible,
    list_dense_holders,
    list_sparse_holders,
    rule_out,
    rule_out_conflicts,
    undo_trail,
    write_solution,
)
from .matrix import GROUP, Dense, Indices, Multiplicities, Sparse

LACK, SPARE, BRANCH = range(3)
BIAS = 1 << 15
"""Added to an item's number of spare options, which may be negative, so that it fits 16 unsigned bits."""


@kernel
def search_with_times(
    needs: Multiplicities,
    dense: Dense | None,
    sparse: Sparse | None,
    levels: Numbers,
    choices: Indices,
    depth: int,
    deepest: int,
    budget: int,
    solutions: Indices,
) -> tuple[int, int, int, int, bool]:
    """Like `kernels.search`, but it also returns early when `choices` may be too short for another level."""
    nodes = found = written = work = 0
    is_cut, widest = False, 2 * len(needs.starts)
    while depth >= 0 and nodes < budget and work < MOST_WORK and written <= len(solutions) // 2:
        option, top = choices[levels[depth, FIRST] + levels[depth, INDEX]], levels[depth, FIRST]
        top += levels[depth, COUNT]
        if top + widest > len(choices):
            break
        levels[depth, INDEX] += 1
        nodes += 1
        if option < 0:
            found += 1
            if len(solutions):
                written = write_solution(levels, choices, depth, solutions, written)
        else:
            if dense is not None:
                if depth:
                    update_needs(needs, depth, option)
                    dense_choose(needs, dense, depth, option)
                count = dense_choices(needs, dense, depth, choices, top)
                work += (dense.sizes[depth, 0] + 1) * dense.holders.shape[1] // 16
            if sparse is not None:
                sparse.marks[depth] = sparse.trail[0]
                if depth:
                    update_needs(needs, depth, option)
                    work += sparse_choose(needs, sparse, depth, option)
                count = sparse_choices(needs, sparse, depth, choices, top)
                work += 4 * (sparse.trail[0] - sparse.marks[depth]) + len(sparse.best)
            work += 1 + 4 * count
            if count and depth == deepest:
                is_cut = True
            elif count:
                count = mark_solutions(needs, depth, choices, top, count)
                depth += 1
                levels[depth, COUNT], levels[depth, FIRST] = count, top
                continue
        while depth >= 0:
            option = choices[levels[depth, FIRST] + levels[depth, INDEX] - 1]
            if depth and option >= 0:
                for at in range(needs.starts[option], needs.starts[option + 1]):
                    needs.need[needs.members[at]] += 1
                if sparse is not None:
                    undo_trail(sparse, depth)
            if levels[depth, INDEX] < min(levels[depth, COUNT], levels[depth, END]):
                break
            levels[depth, INDEX] = 0
            depth -= 1
    return depth, nodes, found, written, is_cut


@inline
def update_needs(needs: Multiplicities, depth: int, option: int) -> None:
    first, end, lack = needs.starts[option], needs.starts[option + 1], needs.totals[depth - 1, LACK]
    for at in range(first, end):
        item = needs.members[at]
        lack -= needs.need[item] > 0
        needs.need[item] -= 1
    needs.totals[depth, LACK], needs.totals[depth, SPARE] = (
        lack,
        needs.totals[depth - 1, SPARE] - (end - first),
    )


@inline
def mark_solutions(needs: Multiplicities, depth: int, choices: Indices, top: int, count: int) -> int:
    """Write each choice that completes a solution as `~option`, and return the new number of choices."""
    lack, spare, open_solutions = needs.totals[depth, LACK], needs.totals[depth, SPARE], 0
    for at in range(top, top + count):
        first, end = needs.starts[choices[at]], needs.starts[choices[at] + 1]
        if end - first >= lack:
            met = 0
            for member in range(first, end):
                met += needs.need[needs.members[member]] > 0
            if met == lack:
                choices[at] = ~choices[at]
                open_solutions += end - first < spare
    count += open_solutions
    at = top + count - open_solutions
    while open_solutions:
        at -= 1
        option = ~choices[at]
        if option >= 0 and needs.starts[option + 1] - needs.starts[option] < spare:
            choices[at + open_solutions] = option
            open_solutions -= 1
        choices[at + open_solutions] = ~option
    return count


@inline
def dense_choose(needs: Multiplicities, dense: Dense, depth: int, option: int) -> None:
    words, places, size = dense.words[depth], dense.places[depth], keep_compatible(dense, depth, option)
    # `compatible` has already dealt with the items that a single option fills.
    branch = needs.totals[depth - 1, BRANCH]
    if needs.is_shared[branch]:
        for at in range(size):
            up_to_option = (1 << min(max(option + 1 - 32 * places[at], 0), 32)) - 1
            words[at] &= ~(dense.holders[places[at], branch] & up_to_option)
    for member in range(needs.starts[option], needs.starts[option + 1]):
        item = needs.members[member]
        if needs.is_shared[item] and needs.need[item] + needs.slack[item] == 0:
            for at in range(size):
                words[at] &= ~dense.holders[places[at], item]


@inline
def dense_choices(needs: Multiplicities, dense: Dense, depth: int, choices: Indices, top: int) -> int:
    words, places, size = dense.words[depth], dense.places[depth], dense.sizes[depth, 0]
    item, most = len(needs.slack) - 1, len(choices)
    if needs.totals[depth, LACK]:
        stride, best = dense.holders.shape[1], counting_from(0) | -1
        for first in range(0, stride, LANES):
            spare = -load(needs.need, first)
            is_satisfied = (spare >> 31) + -1
            for at in range(size):
                spare = spare + count_bits(load(dense.holders, places[at] * stride + first) & words[at])
            best = minimum(best, spare + BIAS << 16 | counting_from(first) | is_satisfied)
        item, most = reduce_min(best) & 0xFFFF, (reduce_min(best) >> 16) - BIAS + 1
        if most <= 0:
            return 0
    needs.totals[depth, BRANCH] = item
    return min(list_dense_holders(dense, depth, size, item, choices, top), most)


@inline
def sparse_choose(needs: Multiplicities, sparse: Sparse, depth: int, option: int) -> int:
    """Rule out what conflicts with `option`. Returns the number of options scanned, as a measure of work."""
    entries, items, branch = sparse.entries, sparse.items, needs.totals[depth - 1, BRANCH]
    live = items[branch, LIVE]
    for cell in range(items[branch, START] + live - 1, items[branch, START] - 1, -1):
        if entries[sparse.cells[cell], OPTION] <= option:
            rule_out(sparse, entries[sparse.cells[cell], OPTION])
    for entry in range(sparse.option_starts[option], sparse.option_starts[option + 1]):
        item = entries[entry, ITEM]
        if item >= len(needs.slack) or needs.need[item] + needs.slack[item] == 0:
            rule_out_conflicts(sparse, item, entries[entry, COLOUR])
    return int(live)


@inline
def sparse_choices(needs: Multiplicities, sparse: Sparse, depth: int, choices: Indices, top: int) -> int:
    items, item, most = sparse.items, len(needs.slack) - 1, len(choices)
    if needs.totals[depth, LACK]:
        best = NO_ITEM
        for group in range(len(sparse.best)):
            if sparse.best[group] < 0:
                own = NO_ITEM
                for other in range(group << GROUP, min(group + 1 << GROUP, len(needs.slack))):
                    ways = max(items[other, LIVE] - needs.need[other] + 1, 0)
                    own = min(own, ways << 32 | other if needs.need[other] > 0 else NO_ITEM)
                sparse.best[group] = own
            best = min(best, sparse.best[group])
        item, most = best & 0xFFFFFFFF, best >> 32
        if most == 0:
            return 0
    needs.totals[depth, BRANCH] = item
    return min(list_sparse_holders(sparse, item, choices, top), most)
