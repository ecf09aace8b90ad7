"""Front ends, which turn samples into what a classifier sees: transforms and embedders."""
