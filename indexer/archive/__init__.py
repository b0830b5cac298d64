"""An archive on disk: its files, what has changed since the last run, and what is safe to prune."""
