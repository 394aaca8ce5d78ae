"""A paper's English translation: written by a model, and checked by rule."""
