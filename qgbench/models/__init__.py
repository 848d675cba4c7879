"""The models, and the codecs that turn prepared rows into their tensors and back."""
