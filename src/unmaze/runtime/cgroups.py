"""The limits that Linux's control groups put on this process: those of a container, Slurm or systemd."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

PROCESS = Path("/proc/self")


def memory_left(resident: int) -> Iterator[int]:
    """The bytes still free under each limit, after this process and the others in its group."""
    for group in groups("memory"):
        # A group's own figure of usage counts cached files, which Linux drops on demand, so skip it.
        held = re.search(r"^(?:anon|total_rss) (\d+)$", read(group / "memory.stat"), re.MULTILINE)
        for name in "memory.max", "memory.high", "memory.limit_in_bytes":
            if (limit := read(group / name)).isdigit():
                yield int(limit) - max(resident, int(held[1]) if held else 0)


def cpu_quotas() -> Iterator[int]:
    """The number of cores that each CPU quota allows, rounded up."""
    for group in groups("cpu"):
        files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
        match " ".join(read(group / name) for name in files).split():
            case [quota, period] if quota.isdigit():  # a group with no quota has "max" or -1
                yield math.ceil(int(quota) / int(period))


def groups(controller: str) -> Iterator[Path]:
    """The folders of the process's own group and of its parents, in version 1 and version 2 alike."""
    mounts = re.findall(
        r" (/\S*) (/\S*) .* - (cgroup2?) \S+ (\S+)$", read(PROCESS / "mountinfo"), re.MULTILINE
    )
    for controllers, path in re.findall(r"^\d+:(.*?):(.*)$", read(PROCESS / "cgroup"), re.MULTILINE):
        for root, folder, system, options in mounts:
            in_version_1 = controller in controllers.split(",") and controller in options.split(",")
            if in_version_1 or (system == "cgroup2" and not controllers):
                # A container may be shown only its own part of the hierarchy.
                own, top = PurePosixPath(path), unescaped(root)
                below = own.relative_to(top) if own.is_relative_to(top) else PurePosixPath()
                yield from (Path(unescaped(folder), group) for group in (below, *below.parents))


def unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), path)


def read(file: Path) -> str:
    try:
        return file.read_text(errors="surrogateescape").strip()
    except OSError:
        return ""
