"""A model trained elsewhere: its records, its outputs, and what stands in for the coin."""
