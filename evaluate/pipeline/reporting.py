"""Stage 4: from the store to the workbook, the exports and the page."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import COMPLETE, INCOMPLETE, InputError
from ..files.storage import remove_drafts
from ..files.text import check_file
from ..report.results import Table
from ..settings import Settings
from ..terminal import warn
from .selection import Selection, selections, selections_of_runs


@dataclass(frozen=True)
class Report:
    chosen: Sequence[Selection]
    table: Table | None  # None if the answers are withheld, so that there is no score
    native_files: Sequence[Path] = ()
    workbook: Path | None = None
    exports: Path | None = None
    page: Path | None = None
    public_page: Path | None = None

    @property
    def status(self) -> int:
        return INCOMPLETE if self.table and any(row.missing for row in self.table.rows) else COMPLETE


def metric(settings: Settings) -> Report:
    check_table_flags(settings)
    return report(_selections(settings), settings)


def check_table_flags(settings: Settings) -> None:
    if settings.subset and not settings.subset_field:
        raise InputError("--subset needs --subset-field, such as --subset-field complex_layout.")
    if settings.overrides:
        check_file(settings.overrides)
    if settings.public:
        from ..report.page import check_public_folder

        check_public_folder(settings.public)


def report(chosen: Sequence[Selection], settings: Settings) -> Report:
    from ..report.exports import write_exports
    from ..report.page import write_page, write_public_page
    from ..report.workbook import only_writer
    from .report_tables import tabulate

    workbook = settings.metrics_path
    table, native_files = tabulate(chosen, workbook, settings)
    if table is None:
        return Report(chosen, None, native_files)
    exports, page = workbook.with_name(f"{workbook.stem}_tables"), workbook.with_suffix(".html")
    with only_writer(workbook):
        _remove_leftovers(workbook, page, exports)
        write_exports(exports, table, spare=settings.overrides)
        written = None if settings.no_html else write_page(page, table, single_file=settings.single_file)
        published = write_public_page(settings.public, table) if settings.public else None
    if settings.public and workbook.resolve().is_relative_to(settings.public.resolve()):
        warn(f"{settings.public} also holds the workbook and its exports, which have keys. Publish only {published}.")
    return Report(chosen, table, native_files, workbook, exports, written, published)


def _remove_leftovers(workbook: Path, page: Path, exports: Path) -> None:
    """The half-written files of an earlier command that was killed, whichever table it was writing."""
    for path, rest in ((workbook, ""), (workbook, ".*.bak"), (page, "")):
        remove_drafts(path.resolve().parent, glob.escape(path.resolve().name) + rest)
    for folder in (exports, *workbook.with_name(f"{workbook.stem}_plots").glob("*")):
        remove_drafts(folder)


def _selections(settings: Settings) -> list[Selection]:
    run_ids = list(dict.fromkeys(name.removesuffix(".json") for name in [settings.paper, *settings.papers] if name))
    has_source = settings.split or settings.json_paths
    if has_source and len(run_ids) > 1:
        raise InputError("--papers finds each run's questions itself. Leave out --split and --json.")
    if has_source and run_ids:  # as in the original release, --paper then only names the run
        return selections(replace(settings, run_id=run_ids[0]))
    if not has_source and settings.run_id and not settings.benchmark:
        run_ids = run_ids or [settings.run_id]
    return selections_of_runs(run_ids, settings) if run_ids else selections(settings)
