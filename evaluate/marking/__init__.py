"""Pure functions from a key and a reply to a mark."""
