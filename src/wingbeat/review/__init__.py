"""Choosing clips to review, and what follows from the verdicts. For the site and the command."""
