"""Tree search: backtracking, in the interpreter and fused with the user's compiled code."""
