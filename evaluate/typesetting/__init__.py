"""Exam text in a browser, offline: the report, the review page and typeset pictures all draw it the same way."""

from .document import SCREEN_STYLE, figure_url, render_document

__all__ = ["SCREEN_STYLE", "figure_url", "render_document"]
