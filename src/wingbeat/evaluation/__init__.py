"""Testing and understanding models and labels: cross-validation, tuning, agreement, explanation."""
