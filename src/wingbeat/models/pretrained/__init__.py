"""Fetching other people's models, and converting them once for our runtime."""
