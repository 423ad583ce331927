"""A home for each type of value. `base` says what a type can state, and refuses all that it does not."""
