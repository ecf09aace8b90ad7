"""The one way from samples to tiles, scores and events."""
