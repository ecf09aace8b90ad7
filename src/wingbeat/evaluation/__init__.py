"""Judging and understanding models and labels, from a user's data to a report."""
