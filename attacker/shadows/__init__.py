"""Sources of shadow models. None of them sees the answer key."""
