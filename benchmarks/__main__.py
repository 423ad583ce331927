from importlib import import_module
from pathlib import Path

import click

from .measure import PROBLEMS, cpu_name

GROUPS = [
    "whole",
    "jit",
    "tables",
    "small",
    "queens",
    "basics",
    "styles",
    "calls",
    "costs",
    "path_counts",
    "plans",
    "solutions",
    "runtime",
    "layers",
    "sliding",
    "cover",
    "merging",
    "samples",
    "estimates",
    "first_use",
]
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option("--data", type=FOLDER, help="Public instances, laid out as docs/performance.md says.")
@click.option(
    "--problems",
    type=FOLDER,
    default=PROBLEMS / "basics",
    help="Problem files in the form that baselines/plain.py loads.",
)
@click.option(
    "--programs",
    type=FOLDER,
    help="Modules with ask() and plain() for the group whole, or with main() for jit.",
)
@click.option(
    "--model",
    "models",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A file like those of problems/plans, for the group plans. It may be given more than once.",
)
@click.option("--largest", default=17, help="The most queens to count. The baseline takes minutes for 18.")
@click.option("--interpreted", is_flag=True, help="Time those problems in the interpreter too.")
def main(groups, **settings):
    """Time unmaze beside its baselines. Run it on an idle machine; it needs Linux and gcc."""
    print(f"{cpu_name()}\n\n| Search | Seconds | Memory, MB | Baseline | Seconds | Times faster |")
    print("|---|--:|--:|---|--:|--:|")
    for group in groups or GROUPS:
        import_module(f"benchmarks.{group}").run(**settings)


if __name__ == "__main__":  # Dask's workers import this file too
    main()
