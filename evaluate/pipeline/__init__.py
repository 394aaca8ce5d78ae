"""The library under the commands: an `Settings` in, results out. It warns, and never prints."""
