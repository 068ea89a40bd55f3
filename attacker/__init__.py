"""The black-box audit of a released model."""
