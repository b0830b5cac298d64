"""Lines and blocks as files that other programs open."""
