"""Telling people of a sound, or of a silent device."""
