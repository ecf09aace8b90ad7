"""One template set-up, every figure, and the reports that are made of them."""
