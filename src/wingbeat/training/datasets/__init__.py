"""Labelled recordings: reading their labels, checking their audio, and keeping their features."""
