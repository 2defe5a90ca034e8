"""The two papers' human evaluations, on a researcher's own raters."""
