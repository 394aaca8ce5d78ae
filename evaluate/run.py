"""All four stages in one command."""

if __name__ == "__main__":
    from _launch import launch

    launch("run")
