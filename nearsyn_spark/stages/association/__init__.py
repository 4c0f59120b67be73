"""How strongly a word is tied to each of its contexts."""
