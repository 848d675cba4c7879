"""Pretrained models that are prompted and not trained: their prompts, codec and networks."""
