"""A checkpoint that is begun on this system and resumed on another, and the other way round.

`UNMAZE_OTHER_PYTHON` names the other system's Python, as `.ci/emulated` does.
"""

import os
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

OTHER = os.environ.get("UNMAZE_OTHER_PYTHON")
pytestmark = pytest.mark.skipif(not OTHER, reason="UNMAZE_OTHER_PYTHON is not set")

SCRIPT = """
import sys, unmaze
from unmaze import Cover, Problem, Queens

def moves(state):
    word, seen = state
    words = [word[-2:] + letter for letter in "abç"]
    return [(other, seen | {word}) for other in words if other not in seen | {word}]

walks = Problem(("", frozenset()), moves, lambda state: len(state[1]) == 8)
corners = [(r, c, down) for down in (0, 1) for r in range(12 - down) for c in range(11 + down)]
dominoes = Cover([(r, c), (r + down, c + 1 - down)] for r, c, down in corners)
QUESTIONS = {
    "tree": (2000, lambda **options: unmaze.count(walks, **options).count),
    "layers": (2000, lambda **options: unmaze.count_shortest(walks, **options).count),
    "queens": (500, lambda **options: unmaze.count(Queens(8), **options).count),
    "cover": (40_000, lambda **options: unmaze.count(dominoes, **options).count),
}
for name, (nodes, ask) in QUESTIONS.items():
    options = {"engine": "native" if name in ("tree", "layers") else "python"}
    options |= {"checkpoint": f"sauvé {name}"} if sys.argv[1] != "whole" else {}
    try:
        print(ask(**options, max_nodes=nodes if sys.argv[1] == "begin" else None))
    except unmaze.Stopped:
        print("stopped")
"""


def printed(python, folder, how):
    done = subprocess.run([python, "ask.py", how], cwd=folder, input="", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")  # a checkpoint that is set aside would be announced
    return done.stdout.split()


@pytest.mark.parametrize("pythons", [(sys.executable, OTHER), (OTHER, sys.executable)], ids=["there", "back"])
def test_a_checkpoint_moves_between_systems(pythons, tmp_path):
    (folder := tmp_path / "mes problèmes").mkdir()
    (folder / "ask.py").write_text(SCRIPT, "utf-8")
    assert printed(pythons[0], folder, "begin") == ["stopped"] * 4
    assert printed(pythons[1], folder, "resume") == printed(sys.executable, folder, "whole")


def test_ctrl_c_from_a_terminal_ends_the_command():
    command = [OTHER, "-m", "unmaze", "queens", "list", "14", "--engine", "python"]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130
