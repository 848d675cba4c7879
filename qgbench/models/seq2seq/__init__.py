"""ASs2s, its ablations and its base model."""
