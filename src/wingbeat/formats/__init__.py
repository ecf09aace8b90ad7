"""Label and result formats, one module each."""
