"""An archive: its roots, their files, what has changed since the last run, and what is safe to prune."""
