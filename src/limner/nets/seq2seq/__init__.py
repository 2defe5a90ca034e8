"""The translation and captioning networks that Limner trains from scratch."""
