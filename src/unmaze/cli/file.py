"""`unmaze run`."""

import os
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from ..errors import InputError
from ..search.best import METHODS as BEST_METHODS
from ..search.cheapest import METHODS as CHEAPEST_METHODS
from ..search.trace import SEARCHES
from ..views.terminal import Film
from .flags import counting, draw_count, limiting, searching, spilling, tracing, with_page
from .names import ScriptNames
from .output import Output, any_digits
from .questions import VERBS, FileQuestion
from .script import loaded

OWN_FLAGS = {
    "limit": ["solutions", "cheapest-paths", "distances", "trace"],
    "draws": ["sample"],
    "method": ["cheapest", "best"],
    "search": ["trace"],
    "estimate": ["count"],
    "seed": ["count", "estimate", "sample"],
    "trace": [verb for verb in VERBS if verb not in ("estimate", "sample")],
    "scheduler": ["count", "best", "explore", "shortest", "count-shortest"],
}
"""The flags that only some verbs take."""


@click.command(epilog=f"\b\nVERB is one of:\n{', '.join(VERBS[:7])},\n{', '.join(VERBS[7:])}")
@click.argument("file")
@click.argument("verb", metavar="VERB")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Replace a top-level constant.")
@click.option("--use", "used", multiple=True, metavar="NAME", help="Take this name as the search's own.")
@click.option("--ignore", "ignored", multiple=True, metavar="NAME", help="Leave this name to the file.")
@click.option(
    "--method", type=click.Choice(sorted({*CHEAPEST_METHODS, *BEST_METHODS})), help="For cheapest and best."
)
@click.option("--search", type=click.Choice(SEARCHES), help="For trace.")
@limiting
@draw_count
@counting
@spilling
@tracing
@with_page
@searching
def run(
    file: str,
    verb: str,
    settings: list[str],
    used: list[str],
    ignored: list[str],
    delay: float | None,
    output: Output,
    options: dict[str, Any],
    **flags: Any,
) -> int:
    """Ask a question of a problem in a Python file.

    FILE defines problem; or start (or starts), moves, and perhaps goal and key. A verb's own arguments, such
    as heuristic, maximize, minimize, bound, dominance, by, target and backward, are taken from its names too.
    One that the file also uses itself needs --use or --ignore. States are shown with the file's draw and
    grid, where those fit.
    """
    if (verb := verb.replace("_", "-")) not in VERBS:
        raise InputError(f"VERB must be one of {', '.join(VERBS)}, not {verb!r}")
    flags["trace"] |= delay is not None
    for flag, verbs in OWN_FLAGS.items():
        if flags[flag] is not None and flags[flag] is not False and verb not in verbs:
            name = "count" if flag == "draws" else flag
            raise InputError(f"--{name} goes with {', '.join(verbs)}, and not with {verb}")
    verb = "estimate" if flags.pop("estimate") else verb
    if flags["seed"] is not None and verb not in ("estimate", "sample"):
        raise InputError("--seed goes with --estimate")
    for path in options.keys() & {"checkpoint", "disk"}:
        options[path] = os.path.abspath(options[path])  # the file may change the working folder
    film = Film(delay) if flags.pop("trace") or verb == "trace" else None
    if output.page:
        output.page.question = f"{os.path.basename(file)}: {verb}"
    with (
        any_digits(),
        redirect_stdout(sys.stderr if output.as_json else sys.stdout),
        loaded(file, settings) as names,
    ):
        return FileQuestion(
            file, verb, ScriptNames(names, used, ignored), output, options, film, **flags
        ).answer()
