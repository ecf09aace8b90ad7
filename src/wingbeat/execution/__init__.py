"""The one task runner: in this process, in watched processes, or on a cluster."""
