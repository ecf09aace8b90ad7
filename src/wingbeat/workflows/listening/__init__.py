"""Detecting as the sound arrives, and passing on what was found."""
