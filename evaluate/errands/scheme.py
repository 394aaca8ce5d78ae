"""How one model's run is marked."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..benchmarks import Benchmark, Sitting
from ..grading import RULES_VERSION
from ..prompts import load_prompts
from ..prompts.judging import READER_PROMPTS, VERIFIER_PROMPTS
from ..store import fingerprints
from ..store.run import Run
from .judges import is_usable, judge_identity, other_judges, solver_names
from .panel import SEATS


@dataclass(frozen=True)
class Scheme:
    benchmark: Benchmark
    sitting: Sitting
    run: Run
    verifiers_named: bool  # by flag, which outranks the panel of the original release's files

    @functools.cached_property
    def verifiers(self) -> tuple[str, ...]:
        """A model judges itself only when no other is listed."""
        settings = self.sitting.settings
        return other_judges(settings.verifiers, solver_names(self.run), settings) or settings.verifiers

    @functools.cached_property
    def readers(self) -> tuple[str, ...]:
        """A reader judges nothing, so the solver may be one, as the last resort."""
        return tuple(dict.fromkeys([*self.verifiers, *self.sitting.settings.verifiers]))

    @functools.cached_property
    def is_usable(self) -> Callable[[str], bool]:
        """Ask only when a reply needs a reader: finding out imports LiteLLM."""
        return functools.cache(functools.partial(is_usable, settings=self.sitting.settings))

    @functools.cached_property
    def protocol(self) -> str:
        """As tables name it."""
        settings = self.sitting.settings
        options = settings.marking
        choices = {
            "always verify" if options.always_verify else "rules first": True,
            "strict box": options.strict_box,
            f"partial credit {options.partial_credit}": options.partial_credit != "none",
            "judges see figures": settings.with_figures,
            **{name.replace("_", " "): value for name, value in self._own_options.items()},
            **{f"no {name}".replace("_", " "): value is False for name, value in self._own_options.items()},
        }
        return " + ".join(name for name, chosen in choices.items() if chosen)

    @property
    def _own_options(self) -> dict[str, Any]:
        given = self.sitting.source.options
        return {flag.option: given.get(flag.option) for flag in self.benchmark.flags if flag.affects_marks}

    @functools.cached_property
    def basis(self) -> str:
        settings = self.sitting.settings
        prompts = load_prompts(settings.prompt_lang, settings.prompts_path).identity(*VERIFIER_PROMPTS, *READER_PROMPTS)
        panel = [(name, judge_identity(name, settings)) for name in self.verifiers[:SEATS]]
        return fingerprints.digest(RULES_VERSION, self.protocol, self._own_options, prompts, panel)
