"""The predictions file, with its journal, manifest and lock."""
