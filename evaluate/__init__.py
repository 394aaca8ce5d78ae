"""Have models sit exams, mark their replies and report the results."""

__version__ = "0.1.0"
