"""The look-ups `suggest` and `check`."""
