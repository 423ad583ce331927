import sys

import pytest

from unmaze.runtime import cgroups, threads
from unmaze.runtime.memory import available_memory, mean_size
from unmaze.runtime.options import Options

VERSION_2 = "0::/jobs/7/step", "30 24 0:26 / {} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
VERSION_1 = (
    "5:cpuset:/other\n4:memory:/jobs/7\n3:cpu,cpuacct:/jobs/7\n0::/",
    "40 36 0:36 / {0}/memory rw - cgroup cgroup rw,memory\n"
    "41 36 0:37 / {0}/cpuset rw - cgroup cgroup rw,cpuset\n"
    "42 36 0:38 / {0}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
)
CONTAINER = "4:memory:/docker/abc", "40 36 0:36 /docker/abc {} ro - cgroup cgroup rw,memory"


@pytest.fixture
def confine(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux has control groups")

    def write(membership, mounts, files):
        mounts = mounts.format(f"{tmp_path}/control\\040groups")
        files = {f"control groups/{name}": text for name, text in files.items()}
        for name, text in (files | {"cgroup": membership, "mountinfo": mounts}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(cgroups, "PROCESS", tmp_path)
    threads.quota.cache_clear()
    yield write
    threads.quota.cache_clear()


@pytest.mark.parametrize(
    ("system", "files", "left"),
    [
        (VERSION_2, {"jobs/7/step/memory.max": 900}, 800),
        (VERSION_2, {"jobs/7/step/memory.max": "max", "jobs/memory.max": 900, "memory.max": 2000}, 800),
        (VERSION_2, {"jobs/7/memory.high": 900, "jobs/7/memory.stat": "anon 300\nfile 500"}, 600),
        (VERSION_2, {"jobs/8/memory.max": 900}, None),
        (VERSION_1, {"memory/jobs/memory.limit_in_bytes": 900}, 800),
        (CONTAINER, {"memory.limit_in_bytes": 900, "memory.stat": "rss 1\ntotal_rss 200"}, 700),
        (("", ""), {}, None),
    ],
)
def test_a_limit_on_memory_is_found_in_any_group_above(confine, system, files, left):
    confine(*system, files)
    assert min(cgroups.memory_left(100), default=None) == left
    assert (available_memory() < 1000) == (left is not None)


@pytest.mark.parametrize(
    ("system", "files", "cores"),
    [
        (VERSION_2, {"jobs/7/step/cpu.max": "max 100000", "jobs/cpu.max": "50000 100000"}, [1]),
        (VERSION_2, {"cpu.max": "250000 100000"}, [3]),
        (VERSION_1, {"cpu,cpuacct/jobs/cpu.cfs_quota_us": 10, "cpu,cpuacct/jobs/cpu.cfs_period_us": 10}, [1]),
        (VERSION_1, {"cpu,cpuacct/cpu.cfs_quota_us": -1, "cpu,cpuacct/cpu.cfs_period_us": 10}, []),
    ],
)
def test_a_cpu_quota_limits_the_workers(confine, system, files, cores):
    confine(*system, files)
    assert [*cgroups.cpu_quotas()] == cores
    assert sys.platform != "linux" or all(Options().workers <= quota for quota in cores)


def test_a_part_is_shared_out_among_its_owners():
    whole, part = sys.getsizeof([0]) + 8, sys.getsizeof(bytes(6000)) + 8
    for owners in 1, 2, 3:
        states = [[shared] for shared in [bytes(6000)] * owners]
        assert mean_size(states) == round(whole + part / owners)
