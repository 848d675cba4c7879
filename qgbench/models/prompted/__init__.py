"""Pretrained models that are prompted, and not trained."""
