"""What `evaluate`, `compare`, `agreement`, `tune` and `explain` give, and the files they write."""
