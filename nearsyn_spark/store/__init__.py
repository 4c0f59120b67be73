"""Tables that are written once, and the numbered releases that name them."""
