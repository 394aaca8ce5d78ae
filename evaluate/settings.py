"""Every option, declared once: as a flag, as a keyword in Python and, where `in_file` is set, in the configuration.

`config.py` fills them in from `constants.py`, then `livek12bench.toml`, then the flags.
"""

# ruff: noqa: RUF009
import dataclasses
import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from .dates import Period, parse_date
from .records import DEFAULT_MAX_TOKENS, MarkingOptions


def split_names(words: Iterable[object]) -> tuple[str, ...]:
    """Names given with spaces or commas between them, each once."""
    names = (name.strip() for word in words for name in str(word).replace("，", ",").split(","))
    return tuple(dict.fromkeys(filter(None, names)))


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def field_words(value: Any) -> list[str]:
    """`--field` as it is typed. In Python it may also be a dict, whose value may be a list of columns."""
    if isinstance(value, Mapping):
        return [f"{name}={'+'.join(map(str, listed(columns)))}" for name, columns in value.items()]
    return [pair for word in listed(value) for pair in re.split(r",\s*(?=[^,=]+=)", str(word))]


def _url(text: str) -> str:
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return text
    except ValueError:
        pass
    raise ValueError("give a URL such as http://localhost:8000/v1")


def _path(value: Any, info: ValidationInfo) -> Path:
    """A flag's path starts at the working directory, and a configuration file's at that file's folder."""
    folder: Path | None = (info.context or {}).get("folder")
    if not isinstance(value, str | os.PathLike) or (folder and not (str(value).strip() and str(value).isprintable())):
        raise ValueError('give a path in quotes, such as ".", written with / and not with \\')
    if folder is None:
        return Path(value).expanduser().absolute()
    return Path(os.path.normpath(folder / Path(str(value).strip().replace("\\", "/")).expanduser()))


def _dataset(value: Any, info: ValidationInfo) -> str:
    folder = _path(value, info)
    if not (value and folder.exists()):
        return str(value)  # a hub id
    return str(folder if (info.context or {}).get("folder") else folder.resolve())


def _probability(number: float) -> float:
    if not 0 <= number <= 1:
        raise ValueError("give a number from 0 to 1")
    return number


def _json_object(value: Any) -> Any:
    try:
        return {**json.loads(value if isinstance(value, str) else json.dumps(value))}
    except (ValueError, TypeError):
        raise ValueError("""give a JSON object, such as '{"top_k": 20}'""") from None


def _cutoffs(value: Any) -> Any:
    """MODEL=DATE words from a flag, or a table of dates by model."""
    if isinstance(value, Mapping):
        return value
    pairs = [str(word).replace("＝", "=").rpartition("=") for word in listed(value)]
    if not all(model.strip() for model, _, _ in pairs):
        raise ValueError("give MODEL=DATE, such as my-model=2025-06")
    return {model.strip(): date for model, _, date in pairs}


_NOT_PARAMETERS = {
    "api_key": "name the key's variable in api_key_env",
    "api_base": "put base_url beside params",
    "base_url": "put it beside params",
    "model": "put it beside params",
    "messages": "use --prompts",
    "stream": "pass --stream",
    "n": "pass --repeats",
    "num_retries": "pass --retries",
    "max_retries": "pass --retries",
}


def _parameters(params: dict[str, Any]) -> dict[str, Any]:
    for reserved in params.keys() & _NOT_PARAMETERS:
        raise ValueError(f"leave out `{reserved}`; {_NOT_PARAMETERS[reserved]}")
    for whole in ("max_tokens", "max_completion_tokens", "seed"):
        if not isinstance(params.get(whole, 0), int):
            raise ValueError(f"`{whole}` must be a whole number without quotes")
    return params


_ONE_OR_SEVERAL = BeforeValidator(listed)
Url = Annotated[str, AfterValidator(_url)]
FilePath = Annotated[Path, BeforeValidator(_path)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: split_names(listed(value)))]
_Date = Annotated[Any, BeforeValidator(parse_date)]
_LOWER_CASE = BeforeValidator(lambda value: str(value).strip().lower())
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
# A tuple in `constants.py` is sent as a list.
_Parameter = Annotated[JsonValue, BeforeValidator(lambda value: list(value) if isinstance(value, tuple) else value)]


class ModelSpec(BaseModel):
    """A label from the configuration. Whatever is left out follows from the label, as for any other model name."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    model: str | None = None  # the served name, or a LiteLLM id
    base_urls: Annotated[  # several are replicas
        tuple[Url, ...], Field(min_length=1), _ONE_OR_SEVERAL, AfterValidator(lambda urls: tuple(dict.fromkeys(urls)))
    ] = Field((), alias="base_url")
    api_key_env: str | None = None
    params: Annotated[dict[str, _Parameter], AfterValidator(_parameters)] = {}

    @model_validator(mode="before")
    @classmethod
    def _url_alone(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping) else {"base_url": value}

    @property
    def max_tokens(self) -> Any:
        return self.params.get("max_tokens") or self.params.get("max_completion_tokens")


class Price(BaseModel):
    """US dollars per million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    input: _Amount
    output: _Amount

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class _ModePictures(BaseModel):
    """Other keys are ignored, so that the original release's `mode_cfg` can stay as it is."""

    model_config = ConfigDict(defer_build=True)

    picture: Annotated[str, Field(pattern=r"\{n\}")] | None = None
    max_images: Annotated[int, Field(ge=1, strict=True)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _ignore_other_shapes(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping) else {}


@dataclass(frozen=True)
class Modes:
    """The pictures of `photo` and `exam` mode."""

    photo_name: str = "{n}.png"
    page_name: str = "page_{n}.png"
    most_pages: int = 5


def _modes(table: dict[str, _ModePictures], info: ValidationInfo) -> Modes:
    earlier: Modes = (info.context or {})["settings"].modes
    photo, exam = (table.get(name) or _ModePictures() for name in ("photo", "exam"))
    return Modes(
        photo.picture or earlier.photo_name, exam.picture or earlier.page_name, exam.max_images or earlier.most_pages
    )


# The groups of `--help`. A command takes whole groups, or single options by name.
QUESTIONS = "which questions"
RUN_IDS = "runs by their ids, in place of --split or --json"
SOLVING = "solving (sampling settings are sent only if given)"
PROMPTS = "prompts"
MARKING = "marking"
CALLS = "calls"
TABLE = "the table"


@dataclass(frozen=True)
class Option:
    help: str = ""  # without it, the option has no flag
    group: str = ""
    metavar: str | None = None
    flags: tuple[str, ...] = ()  # where they are not the field's name; each is a keyword too
    in_file: bool | tuple[str, ...] = False  # or its names there, where they are not the field's
    check: Any = None  # what the user's value is validated as, where that is not the field's type


def option(default: Any, help: str = "", group: str = "", metavar: str | None = None, **more: Any) -> Any:
    metadata = {"option": Option(help, group, metavar, **more)}
    is_table = isinstance(default, dict)
    return field(default_factory=dict, metadata=metadata) if is_table else field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    # Empty means the configured `solvers`; None, that the flag was not given.
    models: Names | None = option(
        None, "default: every model that has this run", metavar="NAME", flags=("--models", "--model")
    )

    split: Names = option((), "splits of the dataset, such as en_2603", QUESTIONS)
    json_paths: Annotated[tuple[FilePath, ...], _ONE_OR_SEVERAL] = option(
        (), "files of questions, or folders of them", QUESTIONS, "FILE", flags=("--json", "--input_json")
    )
    subject: Names = option((), "such as math, physics, chemistry or biology", QUESTIONS)
    ids: Names | None = option(None, "only these questions", QUESTIONS, "A,B")
    since: Period | None = option(None, "only the questions dated after this", QUESTIONS, "DATE", check=_Date)
    limit: PositiveInt | None = option(None, "only the first N of each run, after the filters", QUESTIONS, "N")
    include_flagged: bool = option(False, "also ask and score damaged questions, such as flagged ones", QUESTIONS)
    fields: Annotated[tuple[str, ...], BeforeValidator(field_words)] = option(
        (), "read a field from another column, as in question=problem", QUESTIONS, "NAME=COLUMN", flags=("--field",)
    )
    dataset: Annotated[str, BeforeValidator(_dataset)] = option(
        "Shawn-wxh/livek12bench", "another hub id, or a local folder that `datasets` can load", QUESTIONS, in_file=True
    )
    mode: Literal["e2e", "photo", "exam"] = option("e2e", "text and figures (default), or pictures", QUESTIONS)
    run_id: str | None = option(None, "the predictions file's name (default: from the split or the paper)", QUESTIONS)
    paper_dir: FilePath = option(Path("data"), "where papers and their pictures are", QUESTIONS, "DIR", in_file=True)
    prediction_dir: FilePath = option(
        Path("predictions"), "where runs are stored", QUESTIONS, "DIR", flags=("--pred-dir",), in_file=True
    )
    benchmark: Annotated[str, _LOWER_CASE] | None = option(None, "with --help, shows that benchmark's own flags")
    native: FilePath | None = option(None, "the folder of the benchmark's own files", metavar="PATH")

    paper: str | None = option(None, "one run", RUN_IDS, "RUN_ID")
    papers: Annotated[tuple[str, ...], _ONE_OR_SEVERAL] = option((), "runs to pool into one sheet", RUN_IDS, "RUN_ID")
    questions_dir: FilePath | None = option(None, "where <run-id>.json is (default: the paper folder)", RUN_IDS, "DIR")

    label: str | None = option(None, "the name to store the model's replies under", SOLVING)
    step: NonNegativeInt | None = option(
        None, "a checkpoint's training step: it is stored as <model>@<step>", SOLVING, "N"
    )
    repeats: PositiveInt | None = option(None, "samples of each question (1)", SOLVING, "N")
    overwrite: bool = option(False, "ask again where the question, prompt or settings have changed", SOLVING)
    fresh: bool = option(False, "ask again for all that is selected; the old replies are kept, unscored", SOLVING)
    max_tokens: PositiveInt | None = option(None, f"longest reply ({DEFAULT_MAX_TOKENS})", SOLVING, "N")
    temperature: NonNegativeFloat | None = option(None, "sampling temperature", SOLVING)
    top_p: NonNegativeFloat | None = option(None, "nucleus sampling", SOLVING)
    seed: int | None = option(None, "each further sample gets the next seed", SOLVING)
    stop: Annotated[list[str], _ONE_OR_SEVERAL] | None = option(None, "stop sequences", SOLVING, "TEXT")
    reasoning_effort: str | None = option(None, "such as low, medium or high", SOLVING, "LEVEL")
    extra_body: Annotated[dict[str, Any], BeforeValidator(_json_object)] | None = option(
        None, "further fields of the request", SOLVING, "JSON"
    )
    solver_url: Url | None = option(None, "as --base-url, for the solvers and not the judges", metavar="URL")

    prompt_lang: Annotated[Literal["en", "zh"], _LOWER_CASE] = option(
        "en", "default: PROMPT_LANG in the configuration", PROMPTS, in_file=True
    )
    prompts_path: FilePath | None = option(None, "a module of your own prompts", PROMPTS, "FILE", flags=("--prompts",))

    verifiers: Names = option(
        (), "judges of final answers: the first three vote, and the next is a spare", MARKING, "NAME", in_file=True
    )
    steps: bool = option(
        False, "also award marks for the steps of the working, for a grade such as 118 of 150", MARKING
    )
    always_verify: bool = option(False, "send every question that is not a choice to the verifiers", MARKING)
    rules_only: bool = option(False, "call no judge; tables then give bounds", MARKING)
    strict_box: bool = option(False, r"give 0 to a reply without \boxed{}", MARKING)
    partial_credit: Literal["none", "half", "proportional", "stated"] = option(
        "none", "for some right options and no wrong ones (default: none)", MARKING
    )
    critics: Names = option((), "judges of the reasoning: each question gets one", metavar="NAME", in_file=True)
    with_figures: bool = option(False, "show every judge the question's figures, and not the critic alone")
    no_critic_figures: bool = option(False, "do not show the critic the question's figures")
    no_process: bool = option(False, "leave out the critic's stage")
    skip_existing: bool = option(True, "the original release's flag; always in effect")

    base_url: Url | None = option(None, "send the models that you name to this OpenAI-compatible server", CALLS, "URL")
    api_key_env: str | None = option(None, "the variable that holds the key of a server of your own", CALLS, "NAME")
    max_workers: PositiveInt | None = option(
        None, "a fixed concurrency, over all models (default: it adapts to each server)", CALLS, "N", in_file=True
    )
    retries: NonNegativeInt = option(5, "retries of a failed call, with backoff (5)", CALLS, "N", in_file=True)
    timeout: PositiveFloat = option(1800.0, "for one attempt at a call (1800)", CALLS, "SECONDS", in_file=True)
    rpm: PositiveFloat | None = option(
        None, "most requests a minute to each provider or server", CALLS, "N", in_file=True
    )
    stream: bool = option(False, "stream replies, for gateways that drop idle connections", CALLS)
    dry_run: bool = option(False, "print the calls still to be made and their cost; call nothing", CALLS)
    max_cost: NonNegativeFloat | None = option(
        None, "stop when this command has spent so much", CALLS, "DOLLARS", in_file=True
    )
    ray_address: str | None = option(None, "run on this Ray cluster (needs the `ray` extra)", CALLS, "ADDRESS")
    batch: bool = option(False, "use the providers' batch APIs: half price, up to a day")

    metrics_path: FilePath = option(
        Path("metrics/metrics.xlsx"), "the workbook", TABLE, "FILE", flags=("--output",), in_file=True
    )
    no_html: bool = option(False, "skip the report beside the workbook", TABLE)
    single_file: bool = option(False, "keep the report in one file, even past 50 MB", TABLE)
    public: FilePath | None = option(
        None, "also write DIR/index.html: a leaderboard without questions, keys or replies", TABLE, "DIR"
    )
    subset: bool = option(False, "score only the subset that --subset-field names", TABLE)
    subset_field: str | None = option(None, "such as complex_layout, rigorous_process or long_reason", TABLE, "NAME")
    scoring: Literal["reference", "paper"] = option("reference", "the original's code, or its paper", TABLE)
    refused: Literal["zero", "exclude"] = option("zero", "a refusal earns 0 (default), or is left out", TABLE)
    missing: Literal["zero", "exclude"] | None = option(
        None, "count a question that has no mark as wrong, or leave it out for every model (default: bounds)", TABLE
    )
    overrides: FilePath | None = option(
        None, "store corrections: a CSV or xlsx of model, id, points (or `withdraw`), errors and note", TABLE, "FILE"
    )
    audit: Annotated[tuple[FilePath, ...], _ONE_OR_SEVERAL] = option(
        (), "store the marks of sheets that `audit` drew, and correct the scores for the judges' errors", TABLE, "FILE"
    )
    name: str | None = option(None, "of the table's sheet and files (default: from its runs)", TABLE, "NAME")
    figure: str | None = option(
        None,
        "the score to rank and quote: accuracy, outcome_score, total_score or step_score "
        "(default: total_score if there are critiques, or else outcome_score)",
        TABLE,
        "NAME",
    )
    group_by: Names = option((), "also break the scores down by these fields of the questions", TABLE, "FIELD")
    cutoffs: dict[str, Period] = option(
        {},
        "training cutoffs, to test for contamination",
        TABLE,
        "MODEL=DATE",
        flags=("--cutoff",),
        in_file=("cutoffs", "cutoff"),
        check=Annotated[dict[str, _Date], BeforeValidator(_cutoffs)],
    )
    log_to: Annotated[tuple[Literal["tensorboard", "wandb", "mlflow"], ...], _ONE_OR_SEVERAL] = option(
        (), "send the scores to these trackers, at --step (each needs the extra of its name)", TABLE
    )
    log_dir: FilePath | None = option(None, "TensorBoard's folder (default: beside the workbook)", TABLE, "DIR")
    enable_filtering: bool = option(False, "leave out questions on which every model scored 0", TABLE)
    exclusion_probability: Annotated[float, AfterValidator(_probability)] = option(
        1.0, "of leaving each one out (1)", TABLE, "P"
    )
    refresh_excluded: bool = option(False, "as --enable-filtering, but choose the questions anew", TABLE)

    # In the configuration alone. A later file adds to the tables of an earlier one.
    solvers: Names = option((), in_file=True)
    labels: dict[str, ModelSpec] = option({}, in_file=("vllm_models", "models"))
    prices: dict[str, Price] = option({}, in_file=True)
    paper_scoring: dict[str, _Amount] = option({}, in_file=True)  # the weights of `--scoring paper`
    plugins: tuple[str, ...] = option(
        (),
        in_file=True,
        check=Annotated[list[FilePath], _ONE_OR_SEVERAL, AfterValidator(lambda paths: tuple(map(str, paths)))],
    )
    modes: Modes = option(
        Modes(), in_file=("mode_cfg",), check=Annotated[dict[str, _ModePictures], AfterValidator(_modes)]
    )

    # Not options, but what is known of how they were given.
    benchmark_flags: Mapping[str, Any] = field(default_factory=dict)
    from_flags: frozenset[str] = frozenset()  # the options that a flag or keyword set
    named_judges: frozenset[str] = frozenset()  # "verifiers", "critics": chosen by the user, and not our defaults
    typed: tuple[str, ...] = ()  # the command line, if there was one
    solving: tuple[str, ...] = ()  # the models that answer questions in this command
    owns_process: bool = False  # only a command may take over Ctrl-C; a notebook or a library's caller keeps it

    @property
    def marking(self) -> MarkingOptions:
        return MarkingOptions(self.strict_box, self.always_verify, self.partial_credit)

    def spec(self, model: str) -> ModelSpec:
        return self.labels.get(model, _NO_SPEC)

    def url_of(self, model: str) -> str | None:
        """The server that the flags send this model to."""
        return self.solver_url if self.solver_url and model in self.solving else self.base_url


_NO_SPEC = ModelSpec.model_construct()
FIELDS = {one.name: one for one in dataclasses.fields(Settings) if "option" in one.metadata}
OPTIONS: dict[str, Option] = {name: one.metadata["option"] for name, one in FIELDS.items()}


def flags_of(name: str) -> tuple[str, ...]:
    return OPTIONS[name].flags or ("--" + name.replace("_", "-"),)
