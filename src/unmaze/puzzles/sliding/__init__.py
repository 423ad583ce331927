"""The sliding puzzle: the model, its text format, and its tuned searches."""

from .model import Sliding

__all__ = ["Sliding"]
