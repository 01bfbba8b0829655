"""Where people struggle with search, as one page to mail around."""
