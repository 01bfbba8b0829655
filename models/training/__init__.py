"""Learning that needs the `train` extra. Serving imports nothing from here."""
