"""The offline program: loading, training and evaluation."""
