"""What qgbench knows of text, with no model and no tagger.

A `Language` gives tokens and sentences with offsets, the normal form in which questions are
scored, and question words. `identify` tells a text's language, `forms` tells and undoes the way a
file was tokenised, and `residue` removes what models leave around a question.
"""
