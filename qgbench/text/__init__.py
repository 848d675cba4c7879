"""PTB tokens and sentences with offsets. Standard library only."""
