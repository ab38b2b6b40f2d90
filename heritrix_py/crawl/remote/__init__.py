"""Leases carried out by other processes, on this machine or on a Dask cluster."""
