"""The training run: from the stored log to a bundle."""
