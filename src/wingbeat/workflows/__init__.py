"""Each job that a user starts, as one function: options in, progress out."""
