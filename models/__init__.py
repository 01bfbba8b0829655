"""What is learned, on plain arrays."""
