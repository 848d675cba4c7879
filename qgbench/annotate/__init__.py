"""Tags and the reversible annotations built on them."""
