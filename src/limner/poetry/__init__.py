"""From a photo to a poem: clues, writing, checks and ranking."""
