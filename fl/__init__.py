"""The federation. It knows nothing of attacks."""
