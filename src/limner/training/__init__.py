"""Recipes, their stages, and the one training loop."""
