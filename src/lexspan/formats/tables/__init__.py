"""Tables: CSV, TSV, Excel and Parquet."""
