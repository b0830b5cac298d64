"""The web page of `indexer serve`."""
