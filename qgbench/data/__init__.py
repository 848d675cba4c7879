"""Data sets, from their source files to prepared Parquet folders.

A recipe (`recipes`) names the files (`source_files`). Their records become checked rows (`sources`,
`rows`, `spans`), which are carved into splits (`splits`, `lots`) and counted (`tally`). `prepare`
annotates and publishes them, and `store` opens the result.
"""
