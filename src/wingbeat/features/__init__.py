"""Front ends: from samples to what a classifier sees."""
