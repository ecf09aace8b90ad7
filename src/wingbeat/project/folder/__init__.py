"""A run folder as the store of a project."""
