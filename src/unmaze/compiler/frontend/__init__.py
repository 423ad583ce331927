"""The front end, which translates syntax trees to IR. It evaluates what is constant, and inlines calls."""
