"""Large runs: the input in parts, a job that tags each here or on Dask, and a sink. Start at batch.py."""
