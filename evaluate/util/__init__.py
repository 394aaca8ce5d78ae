"""The paths that users import and run."""
