"""Reading any table as typed rows by role, writing files without loss, and downloading.

`table.py` is the way in, `columns.py` lists the names of each role's column, and `formats/` has
one module for each file format.
"""
