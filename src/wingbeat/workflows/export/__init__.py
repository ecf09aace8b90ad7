"""A project's detections in other programs' formats."""
