"""Runs jobs: concurrency, retries, budget and progress. It knows nothing of exams."""
