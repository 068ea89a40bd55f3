"""The black-box audit of a released model."""

__version__ = "0.1.0"
