"""Stage 3: have a critic count the errors in each reply's reasoning."""

if __name__ == "__main__":
    from _launch import launch

    launch("evaluate-process")
