"""The checkpoint of `count_paths`. A save holds all the states that the search has, and replaces the last.

Every later release must read this format. It extends the format of a breadth-first search, which `journal.py`
describes. In the manifest, `search` is `"breadth-first"`, and the log `states` is the same as in that search.
Each save has new logs. Totals are in hexadecimal. Values and costs are written as in a tree search's
`findings`.

- `question` is `"count_paths"` or `"count_paths by cost"`. A function `by` is part of `fingerprint` and
  `places`.
- `depth` is that of the layer being expanded. It and the other fields of progress are missing until the first
  save.
- `starts` counts the starts, and `nodes` includes the dropped states.
- `states` counts the saved states. The first `expanded` have been expanded, and their layer ends at
  `layer_end`.
- `total` counts the paths to goals so far. `totals` has pairs of a value or cost and its number of paths.
- `sentinels`, with the log `counts`, says how many of the first states are kept only to detect a move back.
- `paths` and `engine` appear when the search is done. There are then no logs.

While every move has led to the next layer, there is a log `counts`. Its records cover the states from
`expanded` on. A record has `counts` numbers. Each has `limbs` digits of 62 bits, one to a word, the lowest
first. By cost, the header also has `costs`, and there is a count for each cost of each state. The counts are
then followed by a word for each count (the index of its cost), and a word for each state (its number of
counts).

Otherwise there is a log `links`. Each record extends one `column` with items of 4 bytes. Move 0 means no
move.

- `latest` has the last move into each state.
- `source` has each move's parent.
- `earlier` has each move's predecessor among the moves into the same state.
- `prices` has the index of each move's cost in the header's `costs`.
- `goals` has the goals' numbers.

In `costs`, a float is a pair: its value, and the rounding error of its sum.
"""

from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

from ...errors import NotCompiled
from ...problem import Problem
from ...runtime.checkpoint.literals import from_json, to_json
from ...runtime.checkpoint.logs import AppendOnlyLog
from ...runtime.loop import Run
from ...runtime.options import Options
from ..layered import LayeredPaths
from ..path_counting import DEPTH, IS_REPEATED, LAYER_END, NEXT, OTHER_PRICE, PAUSE_FROM, AllPaths, PathAnswer
from ..path_totals import By, FloatSum
from ..space import Column, Work, finished
from .counts import CountPage
from .journal import Journal, pages_of, records, write_record, yield_after

ITEMS_AT_ONCE = 1 << 20


class PathJournal(Journal):
    """The open checkpoint of a count of paths."""

    def __init__(self, options: Options, problem: Problem, by: By) -> None:
        question = "count_paths by cost" if by == "cost" else "count_paths"
        super().__init__(options, problem, question, {"by": by} if callable(by) else None)

    @property
    def has_progress(self) -> bool:
        return "depth" in self.record

    @property
    def is_layered(self) -> bool:
        return "links" not in self.folder.logs

    # Reading

    def resume(self, search: Any) -> Work[None]:
        record, progress, began = self.record, search.progress, perf_counter()
        search.earlier_seconds, progress[DEPTH] = record["seconds"], record["depth"]
        search.total = int(record["total"], 16)
        search.totals = {from_json(value): int(count, 16) for value, count in record["totals"]}
        if self.has_answer:
            search.answer = PathAnswer(search.total, search.totals)
            search.earlier_nodes, search.engine = record["nodes"], record["engine"]
            return
        for _ in self.load(search):
            search.notes.compiling, began = perf_counter() - began, perf_counter()
            search.earlier_nodes = search.space.forgotten + len(search.space)
            yield
        search.earlier_nodes = record["nodes"]
        search.space.forgotten = record["nodes"] - len(search.space)

    def load(self, search: Any) -> Work[None]:
        record, progress, space = self.record, search.progress, search.space
        for page in self.saved_pages():
            yield from yield_after(self.pages[search].load(page.packet))
        progress[NEXT], progress[LAYER_END], search.starts = (
            record["expanded"],
            record["layer_end"],
            record["starts"],
        )
        if len(space) != record["states"]:  # compiled code does not look up the states of the present layer
            progress[IS_REPEATED] = 1
        elif isinstance(search, LayeredPaths):
            search.sentinels = record["sentinels"]
            progress[PAUSE_FROM] += search.sentinels
            search.counts.begin(record["expanded"], ())
            for counts in self.saved_count_pages():
                search.counts.append(counts)
                yield
        else:
            yield from self.load_links(search)

    def saved_count_pages(self) -> Iterator[CountPage]:
        for header, data in records(self.folder.logs["counts"]):
            limbs, rest = np.split(data.view("<i8"), [header["counts"] * header["limbs"]])
            page = CountPage(limbs.reshape(-1, header["limbs"]))
            if "costs" in header:
                indices, lengths = np.split(rest, [header["counts"]])
                page = CountPage(page.limbs, lengths, [*map(cost_from_json, header["costs"])], indices)
            yield page

    def load_links(self, search: Any) -> Work[None]:
        columns, filled = columns_of(search), set[str]()
        for header, data in records(self.folder.logs["links"]):
            column, items = columns[header["column"]], data.view("<i4")
            if "costs" in header:
                costs = [*map(cost_from_json, header["costs"])]
                if not all(map(search.counts.accepts, costs)):
                    raise NotCompiled(OTHER_PRICE)
                items = np.array(costs, object)[items]
            put(column, len(column) if header["column"] in filled else 0, items)
            filled.add(header["column"])
            yield

    # Writing

    def save_states(self, run: Run[Any]) -> None:
        search, progress, space = run.search, run.search.progress, run.search.space
        is_layered = isinstance(search, LayeredPaths)
        if is_layered:
            finished(search.collect())
        logs = {role: self.folder.new_log(role) for role in ("states", "counts" if is_layered else "links")}
        self.write_states(logs["states"], pages_of(self.pages[search], range(len(space))))
        fields = {"states": len(space), "expanded": progress[NEXT], "layer_end": progress[LAYER_END]}
        if is_layered:
            counts, left = search.counts, range(progress[NEXT], len(space))
            while left:
                write_count_page(logs["counts"], counts.page(some := left[: counts.most_at_once()]))
                left = left[len(some) :]
            self.commit(run, logs, **fields, **sums(search.total, search.totals), sentinels=search.sentinels)
        else:
            write_links(logs["links"], search)
            self.commit(run, logs, **fields, **sums(0, {}))

    def save_answer(self, run: Run[Any], paths: int, totals: Any) -> None:
        self.commit(run, {}, paths=hex(paths), engine=run.facts()["engine"], **sums(paths, totals))

    def commit(self, run: Run[Any], logs: dict[str, AppendOnlyLog], **fields: Any) -> None:
        position = {"depth": run.search.progress[DEPTH], "starts": run.search.starts}
        self.folder.save(self.heading() | run.effort() | position | fields, logs)


def sums(total: int, totals: dict[Any, int]) -> dict[str, Any]:
    pairs = [
        [to_json(float(value) if type(value) is FloatSum else value), hex(n)] for value, n in totals.items()
    ]
    return {"total": hex(total), "totals": pairs}


def cost_to_json(cost: Any) -> Any:
    return to_json((float(cost), getattr(cost, "error", 0.0)) if isinstance(cost, float) else cost)


def cost_from_json(data: Any) -> Any:
    return FloatSum(*from_json(data)) if isinstance(data, list) else from_json(data)


def write_count_page(log: AppendOnlyLog, page: CountPage) -> None:
    header: dict[str, Any] = {"counts": len(page.limbs), "limbs": page.limbs.shape[1]}
    if page.costs is not None:
        header["costs"] = [*map(cost_to_json, page.costs)]
    arrays = [array for array in (page.limbs, page.indices, page.lengths) if array is not None]
    write_record(log, header, [array.astype("<i8").ravel() for array in arrays])


def columns_of(search: AllPaths) -> dict[str, Column]:
    links = search.links
    columns = {
        "latest": links.latest,
        "source": links.source,
        "earlier": links.earlier,
        "goals": search.goals,
    }
    return columns | ({"prices": search.prices} if search.has_prices else {})  # type: ignore[attr-defined]


def write_links(log: AppendOnlyLog, search: AllPaths) -> None:
    for name, column in columns_of(search).items():
        items = column if isinstance(column, list) else column.rows[: len(column), 0]
        for first in range(0, len(items), ITEMS_AT_ONCE):
            some, header = items[first : first + ITEMS_AT_ONCE], dict[str, Any](column=name)
            if name == "prices":
                places: dict[tuple[type, Any], int] = {}
                prices = some if isinstance(some, list) else some.tolist()
                some = [places.setdefault((type(price), price), len(places)) for price in prices]
                header["costs"] = [cost_to_json(price) for _, price in places]
            write_record(log, header, [np.asarray(some, "<i4")])


def put(column: Column, first: int, items: Any) -> None:
    """Replace the end of a column, from the index `first` on."""
    if isinstance(column, list):
        column[first:] = items.tolist()
    else:
        column.reserve(len(items))
        column.rows[first : first + len(items), 0] = items
        column.replace(column.rows, first + len(items))
