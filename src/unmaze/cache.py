"""The folder for compiled code and tables. Anything there can be deleted, and is then rebuilt."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("UNMAZE_CACHE") or user_cache_path("unmaze")).expanduser()
