"""Taking audio in, by mail and by upload."""
