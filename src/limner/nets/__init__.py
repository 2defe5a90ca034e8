"""The torch side of every model."""
