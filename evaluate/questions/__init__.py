"""The question record and the sources that it is read from."""
