"""The instructions for each operation on values, by their kinds."""
