"""Small classifiers on a pretrained network's embeddings."""
