"""The training loop and the beam search that every model shares."""
