"""Figures and their intervals, from scores and the answer key."""
