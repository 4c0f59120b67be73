"""Words: how text is cut into them, their forms, and the lists that users type."""
