"""`livek12bench review`: serve the review page until it is interrupted."""

import argparse
import contextlib
import threading
import webbrowser
from pathlib import Path

from .._core import COMPLETE, InputError

EXAMPLE = "OUT/paper.json"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH [flags]"
    parser.add_argument("path", type=Path, metavar="PATH", help="a paper's JSON file, or a folder of them")
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: a free one)")
    parser.add_argument("--no-browser", action="store_true", help="print the address, but do not open it")


def run(flags: argparse.Namespace) -> int:
    from .papers import find_papers
    from .server import ReviewServer

    papers = find_papers(flags.path)
    try:
        server = ReviewServer(papers, flags.port)
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {flags.port} cannot be used ({error}). Choose another, or leave out --port.") from None
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"Review {flags.path} at {server.url}\nSave in the page, then press Ctrl+C here to stop.")
        if not flags.no_browser:
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
    return COMPLETE
