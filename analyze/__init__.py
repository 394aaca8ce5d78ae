"""Turn OCR text of exam papers into checked benchmark files."""
