"""Hugging Face encoder-decoders: trained on a highlighted answer, and stepped by our search."""
