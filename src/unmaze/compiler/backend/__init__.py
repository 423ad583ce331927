"""The back end: from IR to LLVM's assembly language, to object code, and to functions for Python to call."""
