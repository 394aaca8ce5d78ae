"""From lines of OCR text to questions with keys and points, by rule: cut, split, number, attach, check."""
