"""The review pages on a run folder, for the one person who holds their secret link."""
