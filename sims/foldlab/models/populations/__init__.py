"""Where the data come from, and the true risk of a model fitted to them."""
