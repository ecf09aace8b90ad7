"""One set of pages, for a run folder and for the server."""
