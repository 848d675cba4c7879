"""From source files to prepared Parquet folders."""
