"""Translation of captions."""
