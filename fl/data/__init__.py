"""Data sources, the split into clients, and the coin."""
