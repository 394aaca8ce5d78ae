"""Stage 1: have a model answer the questions."""

if __name__ == "__main__":
    from _launch import launch

    launch("solve")
