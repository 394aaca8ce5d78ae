"""Stage 2: mark the answers, by rule or by a panel of verifiers."""

if __name__ == "__main__":
    from _launch import launch

    launch("evaluate")
