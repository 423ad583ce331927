"""A space whose states lie on the workers of a Dask cluster.

space      the client's side: it holds futures, and says which tasks make the next ones
dispatch   submitting those tasks, and waiting for their reports
tasks      the workers' side
workers    the compiled spaces that a worker process keeps, and the shards that they index
"""
