"""One reader for each layout that question-answering data comes in. `dispatch` chooses it."""
