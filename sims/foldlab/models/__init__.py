"""Where data come from, and what is fitted to them."""
