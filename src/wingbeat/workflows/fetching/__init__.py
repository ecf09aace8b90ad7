"""Getting labelled recordings from public archives."""
