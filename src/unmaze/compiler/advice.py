"""Advice on what to write instead of code that does not compile. The first pattern that matches decides."""

import re

ADVICE = {
    "fault in unmaze": "",
    # Side effects
    r"call to (print|pprint|TextIOWrapper\.write|(Logger\.)?(debug|info|warning|warn|error|log))\b": (
        "Remove it. To watch the search, use progress=True or unmaze.trace; to see its solutions, loop over "
        "unmaze.solutions."
    ),
    "Python takes over at|always left to Python": (
        "Write that line with numbers, strings and tuples; or if it is an `except`, leave out its `as`."
    ),
    "side effect.*(state|copy)": (
        "Copy a state before you change it. In place of a global: a result's .nodes for a counter, "
        "unmaze.solutions or unmaze.trace for a log, unmaze.best for a record, functools.cache for a memo, "
        "and a graph search for a set of the states seen."
    ),
    "side effect|outlives the call": (
        "Keep it in the state, or use a result's .nodes for a counter, unmaze.count(by=) for a tally, and "
        "unmaze.best for a record."
    ),
    r"call to (Random|Generator|RandomState|SystemRandom)\.": (
        "A problem must give the same moves each time: draw the numbers before the search, into a table."
    ),
    r"call to (time|perf_counter|monotonic|process_time|sleep|datetime\.now)(_ns)?$": (
        "Use the option timeout, and a result's .seconds."
    ),
    "call to (open|input)$": "Read it before the search, into a global.",
    # What only shows while the search runs
    "already been yielded": "Make a new object for each child.",
    "left to Python": "If an exception is the usual route here, test for the case with `if`.",
    "accepts other classes": "Begin the __eq__ with a test such as type(other) is type(self).",
    "an __eq__ (with a loop|that)": "Compare whole attributes, as in self.rows == other.rows.",
    "big integer|very large numbers": "Reduce it with % sooner, or keep a tuple of smaller ones.",
    "very long loop": "Do less for each state: one may take about 30 million steps.",
    "too much memory in one path": "Keep in the state only what changes, and the rest in globals.",
    "a deep copy, where": "Make each on its own: [[0] * n for _ in range(n)], not [[0] * n] * n.",
    "deep recursion": "Write it as a loop.",
    "too many results": "Drop the cache, or make its arguments part of the state.",
    "calls back into Python": "Work the results out before the search, into a table, or use plain loops.",
    # Values
    "NumPy strings": "Use single characters, or a list of lists.",
    "NumPy|ndarray|ufunc": "Use plain loops over the items.",
    "NaN": "Use None, or math.inf.",
    "first or last member": "Use min() or max(), and to take it out remove().",
    "one of two members": "Loop over sorted() of the set, or use the two together, as in cells - {a, b}.",
    "sorting by": "Give a key of numbers or tuples.",
    "equal but not the same": "Convert the argument to one type first, as with float(x) + 0.0.",
    "uses its memo": "Write a copy method, and call that.",
    "with a checkpoint or a client|also reads": "Loop over sorted() of it.",
    "only Python knows": "Loop over sorted() of it, and break ties, as with key=lambda x: (f(x), x).",
    "captures a variable": "Pass the variable as a default argument, as in lambda at=at: ...",
    "iterator.* (kept|in a state|in a key)": "Keep a tuple of its items.",
    "in a (state|key|set or a key)": "Use numbers, strings, tuples, frozensets or frozen dataclasses.",
    "nests? |keep changing": "Keep a flat tuple. A result has the .path, so a state needs no parent.",
    "a global of more": "Work its items out in a function, as they are needed.",
    "not a constant|but constants|options that vary": "Write it out, or make it a global.",
    "not defined": "Define it before the search begins.",
    "does not have": "Check the name, and the types that this value can have.",
    "`(class|import)`": "Move it out of the function.",
    "`with`": "Do that around the call of the verb.",
    "too much code": "Call a large helper from one place, in a loop, and not from many.",
    "memo that other|lazy attribute": "Read it in one function only, or use functools.cache.",
    "which the search changes": "Leave it out of this line.",
    "a memo": "Give the memo a key that holds all that its results depend on, or use functools.cache.",
    "cached function": "Remove the cache.",
    "recurs": "Write it as a loop, with a list for its stack.",
    "format|template|as text": "Use str() on numbers, or put the text in the label of a Move.",
    "call to": "Write it with plain loops, or work its results out before the search, into a table.",
}
USUAL = "Write it with numbers, strings, tuples, lists, dicts and plain loops."


def advice_for(reason: str) -> str:
    if re.search(r": (use|test|name|put|load) ", reason):  # the reason already gives advice
        return ""
    return next((advice for pattern, advice in ADVICE.items() if re.search(pattern, reason)), USUAL)
