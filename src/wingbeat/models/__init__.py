"""The model file, its card, and models known by name."""
