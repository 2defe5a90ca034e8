"""The model store, inference and sampling. Nothing here imports torch."""
