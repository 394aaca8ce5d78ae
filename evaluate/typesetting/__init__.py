"""Exam text in a browser, offline: the report, the review page and typeset pictures all draw it the same way."""

from .document import render_document
from .figures import figure_url, is_remote

__all__ = ["figure_url", "is_remote", "render_document"]
