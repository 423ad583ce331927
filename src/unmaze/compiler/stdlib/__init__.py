"""Python's built-ins and methods, written in the subset that compiles. The front end inlines them.

A function under `@implements` is translated like a user's helper, and one under `@primitive` writes IR.
Here `assert` is a guard: if it fails, the code deoptimizes. `raise LeftToPython` always deoptimizes. Tests
of a value's class, and of a default argument, are settled while compiling. Each function must be as lazy as
the original, and accept no form of a call that the original rejects.
"""

import importlib
import pkgutil

for module in pkgutil.iter_modules(__path__):  # each adds its entries to `IMPLEMENTATIONS`
    importlib.import_module(f"{__name__}.{module.name}")
