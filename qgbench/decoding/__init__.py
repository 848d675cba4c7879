"""From passages and answers to ranked questions."""
