"""Splits, metrics, intervals and class spectra: functions over labels and scores."""
