"""Hugging Face encoder-decoders, with the answer highlighted."""
