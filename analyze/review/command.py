"""`livek12bench review`: serve the review page until it is interrupted."""

import argparse
import contextlib
import threading
import webbrowser
from pathlib import Path

from livek12bench.evaluate.config import load_settings
from livek12bench.evaluate.errors import COMPLETE, InputError

EXAMPLE = "OUT/paper.json"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH [flags]"
    parser.add_argument("path", type=Path, metavar="PATH", help="a paper in JSON or JSON Lines, or a folder of them")
    parser.add_argument(
        "--port", type=int, default=0, help="on 127.0.0.1 (default: a free one, the same for a folder each time)"
    )
    parser.add_argument("--no-browser", action="store_true", help="print the address, but do not open it")


def run(flags: argparse.Namespace) -> int:
    from .papers import PaperFile, find_papers
    from .server import ReviewServer, ports_of

    settings = load_settings()
    papers = [PaperFile(path, settings.paper_dir, settings.modes.photo_name) for path in find_papers(flags.path)]
    for port in [flags.port] if flags.port else ports_of(papers[0].path.parent):
        try:
            server = ReviewServer(papers, port)
            break
        except (OSError, OverflowError) as error:
            reason = str(error)
    else:
        raise InputError(f"Port {port} cannot be used ({reason}). Choose another, or leave out --port.")
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"Review {flags.path} at {server.url}\nSave in the page, then press Ctrl+C here to stop.")
        if not flags.no_browser:
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
    return COMPLETE
