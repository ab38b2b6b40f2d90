"""Joining a Dask cluster, for the crawler and the indexer. Only a command given `--cluster` imports this."""
