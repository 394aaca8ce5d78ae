"""A local page on which a person checks parsed papers against their source, and corrects them."""
