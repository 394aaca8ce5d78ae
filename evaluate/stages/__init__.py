"""One module per command: flags become jobs, and jobs become results."""
