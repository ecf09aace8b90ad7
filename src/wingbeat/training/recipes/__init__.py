"""The ways to train a model, behind one protocol and one registry."""
