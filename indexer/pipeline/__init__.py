"""One video in, its lines out. Nothing here knows of an index or of Dask."""
