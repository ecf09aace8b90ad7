"""Turning files into blocks of mono samples."""
