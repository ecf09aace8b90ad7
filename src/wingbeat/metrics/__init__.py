"""The one way to score predictions: for model cards, `auto`, retraining and `evaluate`."""
