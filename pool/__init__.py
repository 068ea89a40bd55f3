"""SHAPOOL: many shadow models from one mixture of experts."""
