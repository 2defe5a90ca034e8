"""Finding and reading pictures."""
