"""Tags, and the reversible annotations that are built on them.

A tagger (`tagger`, `taggers`) adds tags to our tokens. `transform` splits words into roots and
types, `masking` hides the answer, and `entities` replaces names. `columns` puts them in a row, and
`untagged` does what it can in other languages than English.
"""
