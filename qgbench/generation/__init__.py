"""Questions for any text: documents read, answers chosen, and questions or a quiz written.

It also holds two other uses of a model's parts: attention maps, and one passage's annotations.
"""
