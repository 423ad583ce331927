"""A lock that keeps other processes from writing to a file or a folder."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout


class Lock:
    """A lock on `path` + ".unmaze". Earlier releases locked `path`, which may be a user's own file."""

    def __init__(self, path: Path) -> None:
        self.earlier, self.path = path, path.with_name(f"{path.name}.unmaze")
        self.held, self.is_new = ExitStack(), False

    def acquire(self, timeout: float = 0) -> bool:
        """Take the lock, and say whether it was free."""
        earlier, is_new = self.earlier, not os.path.lexists(self.path)
        is_earlier_lock = earlier.is_file() and not earlier.is_symlink() and not earlier.stat().st_size
        with suppress(Timeout), ExitStack() as stack:
            for path in [earlier] * is_earlier_lock + [self.path]:
                stack.enter_context(FileLock(path, timeout=timeout))
            self.held, self.is_new = stack.pop_all(), is_new
            return True
        return False

    def release(self, leave_nothing: bool = False) -> None:
        """Release the lock. With `leave_nothing`, also delete its file if `acquire` made it."""
        if leave_nothing and self.is_new:
            with suppress(OSError):  # Windows cannot delete an open file, but there filelock deletes it
                self.path.unlink()
        self.is_new = False
        self.held.close()
