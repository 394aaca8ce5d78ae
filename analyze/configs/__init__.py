"""The fields that `analyze` extracts."""
