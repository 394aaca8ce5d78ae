"""One module for each kind of value. A rule takes plain text, and returns None for what is not of its kind."""
