"""Large runs: chunks, workers, resuming and Dask."""
