"""Lines as files that other programs open."""
