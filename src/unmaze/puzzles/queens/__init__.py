"""N queens: the model, its symmetries, and its tuned searches."""

from .model import Queens

__all__ = ["Queens"]
