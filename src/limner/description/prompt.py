"""The words around a picture's tokens, in training and in use."""

BEFORE = "<|im_start|>User:<fake_token_around_image><global-img>"
END = "<end_of_utterance>"
AFTER = f"<fake_token_around_image>Provide a one-sentence caption for the provided image.{END}\nAssistant:"
