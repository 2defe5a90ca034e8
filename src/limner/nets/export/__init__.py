"""From torch checkpoints to the files that the fast runtime loads."""
