"""The command line: each command parses, calls a verb, and prints."""

import gc
import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper

import click

from ..errors import InputError
from ..results import Stopped
from .output import DONE, INTERRUPTED, Output, is_closed_pipe

FILES = {"run": "file", "queens": "queens", "slide": "slide", "cover": "cover"}


class Commands(click.Group):
    """The top-level group. It imports a command's module only on use, so small questions start quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*FILES]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f".{FILES[name]}", __name__), name) if name in FILES else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="unmaze")
def unmaze() -> None:
    """Exact search: a built-in puzzle, or your own problem in a Python file.

    Exit status: 0 answered, 1 no solution, 2 bad input, 3 stopped at a limit, 4 failed,
    130 interrupted.
    """


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr is: a file may be in cp1252
    try:
        status = run(sys.argv[1:])
    except BrokenPipeError:
        status = DONE
    except KeyboardInterrupt:
        with suppress(OSError):
            Output().note("interrupted")
        flush()
        os._exit(INTERRUPTED)  # or Python frees millions of states, one by one
    flush()
    gc.freeze()  # or Python spends a fifth of a second on Numba's objects as it exits
    sys.exit(status)


def flush() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # reported by now, but Python flushes again at exit, and would change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    output = Output(as_json="--json" in arguments, colour=False)
    try:
        if sys.stdout is None:
            raise OSError("standard output is closed")
        status = answer(arguments, output)
        sys.stdout.flush()
        return status
    except OSError as error:
        if is_closed_pipe(error):
            raise BrokenPipeError from None
        return output.crash(f"failed: {error}")
    except MemoryError:
        return output.crash("failed: out of memory")
    except Exception as error:
        return output.crash(f"failed with an unforeseen error: {error!r}")


def answer(arguments: list[str], output: Output) -> int:
    try:
        with unmaze.make_context("unmaze", arguments.copy()) as context:
            return int(unmaze.invoke(context))
    except click.exceptions.Exit as end:
        return end.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        message = error.format_message()
        if isinstance(error, click.NoSuchOption) and re.fullmatch(r"-\d", error.option_name):
            negative = next(argument for argument in arguments if argument.startswith(error.option_name))
            message = f"{negative} is negative: sizes must be at least 1, and tiles at least 0"
        return output.failure(InputError(message))
    except (InputError, Stopped) as error:
        return output.failure(error)
