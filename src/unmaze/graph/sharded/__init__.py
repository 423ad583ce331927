"""A space whose states lie on the workers of a Dask cluster.

space      the client's side: it holds futures, and says which tasks make the next ones
tasks      the workers' side
"""
