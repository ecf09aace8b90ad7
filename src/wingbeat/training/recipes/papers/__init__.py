"""The papers' classifiers, which judge one patch of frames at a time."""
