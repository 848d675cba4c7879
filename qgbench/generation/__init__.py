"""Using a trained model: questions for new text, and attention maps."""
