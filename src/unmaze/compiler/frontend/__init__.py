"""The front end, which translates syntax trees to IR. It evaluates what is constant, and inlines calls.

statements, expressions, patterns, operators, comparison_results, attributes, namespaces, annotations
    the language itself
calls, signatures, star_arguments, frames, closures, inlining, routines, recursion_limit
    calls, which are inlined or become routines
folding, pure, callbacks
    pure functions that Python runs, while compiling or later
caching, cache_keys, memo, own_memos, earlier_results
    caches and memos
accumulations, orders, set_pairs
    code whose result must not depend on the order of a set
labels, sealing, yielded
    a search's moves and states
generators, unwinding, local_classes, set_displays
    what only a whole call needs
recovery
    lists the other reasons after a refusal

A routine knows less of its arguments than inlined code does. So if a program with routines for its large
functions is refused, it is tried once more with every call inlined.
"""
