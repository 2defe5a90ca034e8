"""One-sentence descriptions."""
