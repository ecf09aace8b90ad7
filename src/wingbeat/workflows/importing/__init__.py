"""Taking other programs' results into a project."""
