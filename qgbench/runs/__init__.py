"""A baseline trained, tested and scored in one folder, and any model loaded as a Generator.

`job` decides what to do. `trained`, `untrained` and `elsewhere` each make a model ready, and
`testing` puts the test rows through it and writes the run.
"""
