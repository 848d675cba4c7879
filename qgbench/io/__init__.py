"""Reading any supported file, writing without loss, and downloading."""
