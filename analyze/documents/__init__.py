"""PDF, Word and photos become lines of Markdown, each with its place on the page and a warning if it may be wrong."""
