"""Exact cover: the model, its text format, and its tuned searches."""

from .model import Cover

__all__ = ["Cover"]
