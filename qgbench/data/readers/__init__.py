"""Source records as question-answer rows, one module per layout."""
