"""Training a model on several ranks, in PyTorch."""
