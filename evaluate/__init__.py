"""Have models answer exams, mark their replies and report the results."""

__version__ = "0.2.0"
