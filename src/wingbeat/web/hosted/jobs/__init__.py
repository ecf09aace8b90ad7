"""Scanning what was taken in."""
