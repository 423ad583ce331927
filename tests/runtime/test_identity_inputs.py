"""A checkpoint is refused once a variable or a file that the functions read has changed, and only then."""

import json
import linecache
import logging.handlers
import os
import runpy
import shutil
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from resuming import STORED
from scripts import count, load, stop

import unmaze
from unmaze import Cover, InputError, Problem, Stopped
from unmaze.runtime.checkpoint import identity, inputs
from unmaze.runtime.checkpoint.file import checksum
from unmaze.runtime.checkpoint.identity.outside import is_self_contained, may_read_inputs
from unmaze.runtime.checkpoint.identity.reading import Reading, parts_of

IMPORTS = "import configparser, glob, gzip, io, json, pathlib, sqlite3, sys\n"
DEEP = "\ndef f(s): return int(width()) if s == (1, 1, 1, 1) else 2\n"
CAT = ["cmd", "/c", "type"] if os.name == "nt" else ["cat"]
WAYS = [
    "width = lambda: os.environ['WIDTH']",
    "width = lambda: os.environ.get('WID' + 'TH')",
    "width = lambda: os.getenv('WIDTH')",
    "width = lambda: 2 + ('WIDE' in os.environ)",
    "width = lambda: dict(os.environ)['WIDTH']",
    "width = lambda: 2 + any(name == 'WIDE' for name in os.environ)",
    "width = lambda: os.path.expandvars('$WIDTH')",
    "from os import getenv as setting\nwidth = lambda: setting('WIDTH')",
    "E = os.environ\nwidth = lambda: E['WIDTH']",
    "width = lambda: sys.argv[1]",
    "def width():\n with open('width.txt') as file: return file.read()",
    "def width():\n with open('width.txt', 'r+') as file: return file.read()",
    "def width():\n with io.open('width.txt', 'rb') as file: return json.load(file)",
    "width = lambda: pathlib.Path('width.txt').read_text()",
    "P = pathlib.Path('width.txt').resolve()\ndef width():\n with P.open() as file: return file.read()",
    "width = lambda: numpy.load('width.npy')",
    "def load(): return numpy.load('width.npy')\nwidth = load",
    "width = lambda: numpy.loadtxt('width.txt')",
    "width = lambda: numpy.fromfile('width.txt', sep=' ')[0]",
    "width = lambda: 2 + os.path.exists('flags/wide')",
    "width = lambda: 2 + pathlib.Path('flags/wide').exists()",
    "width = lambda: 2 + len(glob.glob('flags/*'))",
    "width = lambda: 2 + len(os.listdir('flags'))",
    "width = lambda: sqlite3.connect('width.db').execute('select * from t').fetchone()[0]",
    "import helper\nwidth = helper.width",
    "from concurrent.futures import ThreadPoolExecutor\ndef width():\n with ThreadPoolExecutor() as pool:\n"
    "  return pool.submit(lambda: pathlib.Path('width.txt').read_text()).result()",
    "import linecache\nwidth = lambda: linecache.getline('width' + '.txt'.lower(), 1)",
    "def width():\n import helper\n return helper.width()",
    "T = None\ndef width():\n global T\n T = T or pathlib.Path('width.txt').read_text()\n return T",
    # Read before the search begins.
    "@functools.cache\ndef read(name, *, end): return pathlib.Path(f'{name}.{end}').read_text()\n"
    "width = lambda: read('width', end='txt')\nwidth()",
    "import linecache\nwidth = lambda: linecache.getline('width.txt', 1)\nwidth()",
    "@functools.cache\ndef read(n): return n == 1001 and os.getenv('WIDTH')\n"
    "width = lambda: read(1001)\n[*map(read, range(1002))]",
    "@functools.lru_cache(9)\ndef width(): return os.getenv('WIDTH')\nwidth()",
    "class C:\n @functools.cached_property\n def n(self): return pathlib.Path('width.txt').read_text()\n"
    "c = C()\nc.n\nwidth = lambda: c.n",
]
HELD = [
    "F = open('width.txt')\nwidth = lambda: F.seek(0) or F.read()",
    "F = open('width.txt', 'r+')\nwidth = lambda: F.seek(0) or F.read()",
    "Z = numpy.load('width.npz')\nwidth = lambda: Z['width']",
    "from os import stat\nwidth = lambda: stat('size').st_size",
    "width = lambda: os.path.getsize('size')",
    "width = lambda: 2 + os.access('flags/wide', os.F_OK)",
    "width = lambda: 2 + os.path.lexists('flags/wide')",
    "import importlib\nwidth = lambda: importlib.import_module('rules').WIDTH",
    "DB = sqlite3.connect('width.db')\nwidth = lambda: DB.execute('select * from t').fetchone()[0]",
    f"import os\nwidth = lambda: os.popen('{CAT[-1]} width' + '.txt'.lower()).read()",
    f"import subprocess\nRUN = {[*CAT, 'width.txt']}\nwidth = lambda: subprocess.check_output(RUN)",
    "width = lambda: 1 + os.path.isdir('flags') + os.path.isfile('flags/wide')",
    f"import subprocess\nwidth = lambda: subprocess.check_output({[*CAT, 'width.txt']})",
]


@pytest.fixture
def set_width(tmp_path, monkeypatch):
    """A function that writes the width to all the places that it may be read from."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(identity, "MOST_PROBES", 0)
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    Path("helper.py").write_text("import pathlib\nwidth = lambda: pathlib.Path('width.txt').read_text()\n")
    Path("flags").mkdir()

    def write(width):
        monkeypatch.setenv("WIDTH", str(width))
        monkeypatch.setattr(sys, "argv", ["script", str(width)])
        Path("width.txt").write_text(str(width))
        Path("size").write_text("x" * width)
        Path("rules.py").write_text(f"WIDTH = {width}")
        linecache.cache.pop("width.txt", None)
        np.save("width.npy", width)
        np.savez("width.npz", width=width)
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"create table t as select {width}")
            Path("width.db").write_bytes(database.serialize())
        if width == 3:
            monkeypatch.setenv("WIDE", "")
            Path("flags/wide").touch()

    write(2)
    yield write
    for name in "helper", "rules":
        sys.modules.pop(name, None)


@pytest.mark.parametrize("source", WAYS + HELD)
@pytest.mark.parametrize("verb", [unmaze.count, unmaze.count_shortest])
def test_a_change_to_what_one_deep_state_reads_is_refused(set_width, verb, source):
    def ask():
        return verb(load(IMPORTS + source + DEEP), checkpoint="saved", engine="python").count

    assert ask() == 32
    set_width(2)
    Path("other.txt").touch()
    assert ask() == 32
    set_width(3)
    with pytest.raises(InputError, match="which its functions read, has changed"):
        ask()


def test_a_variable_that_was_filled_before_only_the_first_run(set_width, monkeypatch):
    monkeypatch.setattr(identity, "MOST_PROBES", 1)
    source = IMPORTS + "T = None\ndef f(s):\n global T\n T = T or pathlib.Path('width.txt').read_text()\n"
    source += " return int(T) if s == (1, 1) else 2\n"
    count(load(source + "f(())"), "saved")
    set_width(3)
    with pytest.raises(InputError, match=r"f\.T has changed"):
        count(load(source), "saved")


@pytest.mark.parametrize("source", [way for way in WAYS if "functools" in way])
def test_a_stale_cache_does_not_answer_for_the_new_input(set_width, source):
    problem = load(IMPORTS + source + DEEP)
    set_width(3)
    assert count(problem, "saved") == count(problem, "saved") == 32
    with pytest.raises(InputError, match="what a cached function had read has changed"):
        count(load(IMPORTS + source + DEEP), "saved")


def test_what_was_not_yet_read_may_change(set_width):
    problem = load(WAYS[0] + DEEP)
    stop(problem, "saved")
    set_width(3)
    assert count(problem, "saved") == 33


def test_what_only_an_earlier_run_has_read_still_counts(set_width):
    problem = load(WAYS[0] + "\ndef f(s): return int(width()) if s == (0, 0, 0, 0) else 2\n")
    stop(problem, "saved", 15)
    assert count(problem, "saved") == 32
    set_width(3)
    with pytest.raises(InputError, match="the environment variable WIDTH"):
        count(problem, "saved")


@pytest.mark.parametrize(
    "source",
    [
        "def width():\n with open('log', 'a') as log: print(1, file=log)\n return 2",
        "def width():\n if not os.path.exists('log'): open('log', 'w').close()\n return 2",
        "def width():\n os.makedirs('out', exist_ok=True)\n pathlib.Path('out/n').write_text('2')\n"
        " return pathlib.Path('out/n').read_text()",
        "width = lambda: len(glob.glob('width.[tn]*[ty]'))",
        "width = lambda: os.path.isfile('size') + pathlib.Path('size').resolve().exists()",
        "import tempfile\ndef width():\n with tempfile.NamedTemporaryFile(delete=False) as file: pass\n"
        " path = pathlib.Path(file.name)\n return 2 + len(path.read_text()) + bool(path.unlink())",
        "import warnings\ndef width():\n warnings.formatwarning('', Warning, 'helper.py', 1)\n return 2",
    ],
)
@pytest.mark.parametrize("verb", [unmaze.count, unmaze.count_shortest])
def test_other_files_and_variables_may_change(set_width, monkeypatch, verb, source):
    def report(figures):
        return Path("width.txt").read_text(), os.getenv("WIDTH")

    problem, originals = load(IMPORTS + source + DEEP), (os.stat, type(os.environ).__getitem__)
    for width in 2, 3, 4:
        assert verb(problem, checkpoint="saved", engine="python", progress=report).count == 32
        set_width(width)
        Path("helper.py").write_text(f"# {width}")
    assert (os.stat, type(os.environ).__getitem__) == originals


@pytest.mark.parametrize("handler", ["RotatingFileHandler", "WatchedFileHandler"])
def test_a_log_may_grow(set_width, handler):
    source = "import logging\ndef width(): return logging.getLogger('widths').error('deep') or 2"
    with closing(log := getattr(logging.handlers, handler)("log")):
        logging.getLogger("widths").handlers = [log]
        assert count(load(source + DEEP), "saved") == count(load(source + DEEP), "saved") == 32


def test_code_that_can_read_nothing_is_not_slowed_down_by_hooks(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "install", None)
    source = "import copy\n@dataclasses.dataclass\nclass C: n: int\nf = lambda s: copy.deepcopy(C(2)).n"
    assert count(load(source), tmp_path / "saved") == 32


@pytest.mark.parametrize(
    "source",
    [
        "import helper\nwidth = lambda: getattr(helper, 'WIDTH'.lower())()",
        "read = open\nwidth = lambda: read('width.txt')",
        "G = (os.getenv('WIDTH') for _ in 'ab')\nwidth = lambda: next(G)",
        "def width():\n import netrc\n return netrc.netrc()",
    ],
)
def test_indirect_ways_to_an_input_need_the_hooks(set_width, source):
    assert not is_self_contained(Reading(parts_of(load(source + DEEP))))


def test_a_worker_with_other_inputs_than_the_checkpoint_is_refused(set_width):
    def report(figures):
        inputs.merge({"variable WIDTH": "another digest"})

    stop(problem := load(WAYS[0] + "\nf = lambda s: int(width())"), "saved")
    with pytest.raises(InputError, match="on a worker, the environment variable WIDTH"):
        count(problem, "saved", progress=report)


# Checkpoints of earlier releases


@pytest.mark.parametrize("source", WAYS)
def test_the_code_shows_that_it_may_read_inputs(set_width, source):
    assert may_read_inputs(Reading(parts_of(load(IMPORTS + source + DEEP))))


@pytest.mark.parametrize(
    "source",
    [
        "def width():\n with open('log', mode='a') as log: print(1, file=log)\n return 2",
        "class Lorry:\n def load(self): return numpy.int8(2)\n open = load\n"
        "width = lambda: Lorry().load() or Lorry().open()",
        "class Lorry:\n def load(self): return 2\ndef width():\n import math\n return Lorry().load()",
        "width = lambda: print(os.getpid(), file=sys.stderr) or 2",
    ],
)
def test_the_code_shows_that_it_reads_none(source):
    assert not may_read_inputs(Reading(parts_of(load(IMPORTS + source + DEEP))))


def stored(tmp_path, version, name):
    """The question, and a copy of its checkpoint with a function that gives the copy's record."""
    [path] = STORED.glob(f"version-{version}-question-{name}*")
    copy = Path((shutil.copytree if path.is_dir() else shutil.copy)(path, tmp_path / "saved"))
    ask, _ = runpy.run_path(str(STORED / "questions.py"))["CASES"][name]
    ask = partial(ask, engine="python")
    return ask, copy, lambda: json.loads((copy / "manifest.json" if copy.is_dir() else copy).read_text())


def assert_resumes(ask, copy, record):
    """With too few nodes to begin again."""
    whole = ask()
    result = ask(checkpoint=copy, max_nodes=whole.nodes - record()["nodes"] + 5)
    assert [getattr(result, name, 0) for name in ("path", "count")] == [
        getattr(whole, name, 0) for name in ("path", "count")
    ]


@pytest.mark.parametrize(("version", "name"), [(2, "target"), (2, "path"), (3, "target")])
def test_a_stored_search_for_a_target_serves_that_one(tmp_path, version, name):
    ask, copy, record = stored(tmp_path, version, name)
    before = record()
    with pytest.raises(InputError, match="the target has changed"):
        ask(checkpoint=copy, target="town 1")
    assert record() == before
    assert_resumes(ask, copy, record)


def test_format_2_serves_any_target_that_it_has_not_passed(tmp_path):
    ask, copy, _ = stored(tmp_path, 2, "target")
    assert ask(checkpoint=copy, target="town 76").path == ask(target="town 76").path
    with pytest.raises(InputError, match="the target has changed"):
        ask(checkpoint=copy)


def test_no_path_in_format_2_says_nothing_of_another_target(tmp_path):
    ask, copy, _ = stored(tmp_path, 2, "nowhere")
    assert ask(checkpoint=copy, target="town 1").length == 1


@pytest.mark.parametrize("name", ["tree", "layers"])
def test_format_2_cannot_vouch_for_the_environment(tmp_path, monkeypatch, capsys, name):
    ask, copy, record = stored(tmp_path, 2, name)
    before = record()
    monkeypatch.setenv("UNMAZE_TEST_WALL", "yes")
    with pytest.raises(Stopped):
        ask(checkpoint=copy, max_nodes=5000)
    assert ask(checkpoint=copy, max_nodes=5000).count == 4096 - 8
    assert record() == before and "UNMAZE_TRUST_CHECKPOINT=1" in capsys.readouterr().err
    monkeypatch.delenv("UNMAZE_TEST_WALL")
    monkeypatch.setenv("UNMAZE_TRUST_CHECKPOINT", "1")
    assert_resumes(ask, copy, record)
    assert record()["version"] == 3 and not record()["has_all_inputs"]


@pytest.mark.parametrize(("probes", "is_proof"), [(1, False), (1000, True)])
def test_the_probes_of_format_2_can_vouch_for_the_names_of_options(tmp_path, monkeypatch, probes, is_proof):
    def ask(names):
        return unmaze.count(
            Cover(dict(zip(names, [[1], [2], [1, 2]]))), by=len, checkpoint=file, engine="python"
        )

    monkeypatch.setattr(identity, "MOST_PROBES", probes)
    file = tmp_path / "saved"
    expected, record = ask("xyz").counts, json.loads(file.read_text()) | {"version": 2}
    for name in "arguments", "inputs", "has_all_inputs", "checksum":
        del record[name]
    file.write_text(json.dumps(record | {"checksum": checksum(record)}))
    with pytest.raises(InputError):
        ask("yxz" if is_proof else "XYZ")
    assert ask("xyz").counts == expected and (tmp_path / "saved.again").exists() != is_proof


@pytest.mark.parametrize("name", ["tree", "layers"])
def test_format_3_knows_the_environment(tmp_path, monkeypatch, name):
    ask, copy, record = stored(tmp_path, 3, name)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="UNMAZE_TEST_WALL"):
        patch.setenv("UNMAZE_TEST_WALL", "yes")
        ask(checkpoint=copy)
    assert_resumes(ask, copy, record)


def test_a_puzzle_that_a_function_reads_is_an_input(tmp_path):
    def moves(n):
        return [n + 1] * unmaze.Cover.read(file)._table.option_count

    (file := tmp_path / "cover.dlx").write_text("a\na\n")
    count(problem := Problem(0, moves, lambda n: n == 2), tmp_path / "saved")
    file.write_text("a\na\na\n")
    with pytest.raises(InputError, match=r"cover\.dlx"):
        count(problem, tmp_path / "saved")
