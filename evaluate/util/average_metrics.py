"""Put a summary sheet first in the workbook."""

if __name__ == "__main__":
    import sys
    from pathlib import Path

    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from _launch import launch

    launch("average-metrics")
