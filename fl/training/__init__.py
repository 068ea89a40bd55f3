"""The one training step, which clients, shadows and pools share."""
