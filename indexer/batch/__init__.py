"""The jobs that fill an index: scan the archive, plan, work through the backlog on Dask, commit."""
