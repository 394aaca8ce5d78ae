"""Stage 4: from the store to the workbook, the exports and the page."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import COMPLETE, INCOMPLETE, InputError
from ..files.storage import remove_drafts
from ..files.text import check_file
from ..settings import Settings
from ..terminal import warn
from . import finishing
from .selection import Selection, selections, selections_of_runs

if TYPE_CHECKING:  # the report's libraries are slow to import, and the other stages do without them
    from ..report.results import Row, Table


@dataclass(frozen=True)
class Report:
    chosen: Sequence[Selection]
    table: "Table | None"  # None if the answers are withheld, so that there is no score
    rows: Sequence["Row"] = ()  # of the models that the command named; the table may have earlier ones too
    native_files: Sequence[Path] = ()
    workbook: Path | None = None
    exports: Path | None = None
    page: Path | None = None
    public_page: Path | None = None
    advice: str = ""  # how to finish, if a row is incomplete

    @property
    def status(self) -> int:
        return INCOMPLETE if any(row.missing for row in self.rows) else COMPLETE


def metric(settings: Settings) -> Report:
    check_table_flags(settings)
    return report(table_selections(settings), settings)


def check_table_flags(settings: Settings) -> None:
    """`run` calls this before it pays for anything."""
    from ..report.columns import figure_named
    from ..report.pages import check_public_folder
    from ..report.trackers import check_installed

    if settings.subset and not settings.subset_field:
        raise InputError("--subset needs --subset-field, such as --subset-field complex_layout.")
    for path in filter(None, [settings.overrides, *settings.audit]):
        check_file(path)
    if settings.public:
        check_public_folder(settings.public)
    if settings.figure:
        figure_named(settings.figure)
    check_installed(settings.log_to)


def report(chosen: Sequence[Selection], settings: Settings) -> Report:
    from ..report.exports import write_exports
    from ..report.pages import write_page, write_public_page
    from ..report.trackers import log_scores
    from ..report.workbook import only_writer
    from .tabulating import tabulate

    if settings.audit:
        from .auditing import store_marks

        store_marks(chosen, settings.audit)
    workbook = settings.metrics_path
    exports, page = workbook.with_name(f"{workbook.stem}_tables"), workbook.with_suffix(".html")
    made = tabulate(chosen, exports, settings)
    if (table := made.table) is None:
        return Report(chosen, None, native_files=made.native_files)
    with only_writer(workbook):
        _remove_leftovers(workbook, page, exports)
        write_exports(exports, table, spare=settings.overrides)
        written = None if settings.no_html else write_page(page, table, single_file=settings.single_file)
        published = write_public_page(settings.public, made.public) if settings.public and made.public else None
    if settings.public and workbook.resolve().is_relative_to(settings.public.resolve()):
        warn(f"{settings.public} also holds the workbook and its exports, which have keys. Publish only {published}.")
    rows = [row for row in table.rows if row.model in made.models]
    log_scores(settings.log_to, table, rows, settings.log_dir or workbook.with_name("tensorboard"))
    advice = finishing.advice(chosen, rows, table.rows, settings)
    return Report(chosen, table, rows, made.native_files, workbook, exports, written, published, advice)


def _remove_leftovers(workbook: Path, page: Path, exports: Path) -> None:
    """The half-written files of an earlier command that was killed, whichever table it was writing."""
    for path, rest in ((workbook, ""), (workbook, ".*.bak"), (page, "")):
        remove_drafts(path.resolve().parent, glob.escape(path.resolve().name) + rest)
    for folder in (exports, *workbook.with_name(f"{workbook.stem}_plots").glob("*")):
        remove_drafts(folder)


def table_selections(settings: Settings) -> list[Selection]:
    run_ids = list(dict.fromkeys(name.removesuffix(".json") for name in [settings.paper, *settings.papers] if name))
    has_source = settings.split or settings.json_paths
    if has_source and len(run_ids) > 1:
        raise InputError("--papers finds each run's questions itself. Leave out --split and --json.")
    if has_source and run_ids:  # as in the original release, --paper then only names the run
        return selections(replace(settings, run_id=run_ids[0]))
    if not has_source and settings.run_id and not settings.benchmark:
        run_ids = run_ids or [settings.run_id]
    return selections_of_runs(run_ids, settings) if run_ids else selections(settings)
