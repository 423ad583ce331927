"""The choice of a search for each verb, and the checks around that search.

engines          a puzzle's own search or the general one, interpreted or compiled
cheapest, best   the method for each of these verbs, in a `portfolio` that takes turns with a beam
breadth_first    in memory, on disk or on a cluster
paths, sampling  `count_paths`, and the draws of `sample`
streaming        `solutions`, whose reader may change what a `snapshot` watches
promises         the checks of a heuristic, a bound and the costs; `dominance_audit` checks a dominance
caches           the caches that `moves` can see
trace            the textbook algorithms, with limits and `labels`
"""
