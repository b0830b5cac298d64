"""Where tasks run: in this process, or on Dask through child processes that can be killed."""
