"""Marks become tables and statistics, then a workbook, a page or terminal text."""
