"""What every search needs to know about a user's states and moves.

copies       whether a state that compiled code has rebuilt is a copy of one in Python
routes       the moves along a path, with their costs and labels
decorated    the plain functions behind those that `jit` has decorated
functions    what can be seen of a function or an object without running it
heuristic    how A* and IDA* check and convert a heuristic's value
scores       how `best` calls a score or a bound
dominance    how the searches call and check a `dominance`
"""
