"""A small convolutional network that is trained from scratch: `wavelet` and `mel`."""
