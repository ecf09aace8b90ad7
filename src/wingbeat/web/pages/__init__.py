"""The review pages, for a server's project and for a local run alike."""
