"""Stage 4: roll the marks up into the workbook and the report."""

if __name__ == "__main__":
    from _launch import launch

    launch("metric")
