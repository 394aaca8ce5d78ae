"""What a model is asked: only what the rules left open. It points at the text, and what it says is checked there."""
