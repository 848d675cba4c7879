"""One module per metric, each declaring itself."""
