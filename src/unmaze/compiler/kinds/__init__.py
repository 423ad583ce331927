"""A home for each kind of value. `base` says what a kind can state, and refuses all that it does not."""
