"""The prompts in use: those of `PROMPT_LANG`, under any that a `--prompts` file defines."""

import functools
import importlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..plugins import run_file
from ..store.fingerprints import digest
from .released import RELEASED

NAMES = (
    "system_prompt",
    "photo_prompt",
    "exam_prompt_template",
    "verifier_system_prompt",
    "verifier_prompt_template",
    "reader_prompt_template",
    "process_eval_prompt_template",
    "scheme_prompt_template",
    "steps_prompt_template",
)
_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)\}")
_FIELDS_NEEDED = {
    "exam_prompt_template": "{number}",
    "verifier_prompt_template": "{answer}",
    "reader_prompt_template": "{answer}",
    "process_eval_prompt_template": "{answer}",
    "scheme_prompt_template": "{question}",
    "steps_prompt_template": "{scheme} {answer}",
}


@dataclass(frozen=True)
class Prompts:
    language: str
    texts: Mapping[str, str]
    from_file: frozenset[str] = frozenset()  # the names that the user's file defines

    def fill(self, name: str, **values: object) -> str:
        """As `str.format`, in one pass; but a template with other braces, such as LaTeX's, keeps them all."""
        template = self.texts[name]
        has_bare_braces = any(match[1] is not None and match[1] not in values for match in _FIELD.finditer(template))

        def replacement(match: re.Match[str]) -> str:
            if match[1] is None:
                return match[0] if has_bare_braces else match[0][0]
            return str(values.get(match[1], match[0]))

        return _FIELD.sub(replacement, template)

    def identity(self, *names: str) -> str:
        """Every released default of a prompt has the same identity, so an upgrade makes no run stale."""
        return " ".join(_identity(self.language, name, self.texts[name]) for name in names)

    def label(self, *names: str) -> str:
        """How tables name these prompts. Each released wording has its own version."""
        identity = self.identity(*names)
        if not all(word.startswith("default:") for word in identity.split()):
            return f"custom ({digest(identity)[:8]})"
        version = 1 + max(RELEASED[self.language][name].index(digest(self.texts[name])) for name in names)
        return f"default ({self.language}, v{version})"


@functools.cache
def _identity(language: str, name: str, text: str) -> str:
    return f"default:{language}:{name}" if digest(text) in RELEASED[language][name] else digest(text)


@functools.cache
def load_prompts(language: str, path: Path | None = None) -> Prompts:
    built_in = importlib.import_module(f".{language}", __name__)
    texts = {name: getattr(built_in, name) for name in NAMES}
    own = {name: text for name, text in vars(run_file(str(path))).items() if name in NAMES} if path else {}
    if path and not own:
        raise InputError(f"{path} defines no prompt. The names are: {', '.join(NAMES)}.")
    for name, text in own.items():
        if not isinstance(text, str):
            raise InputError(f"{path}: `{name}` must be a string.")
        if lacking := [field for field in _FIELDS_NEEDED.get(name, "").split() if field not in text]:
            raise InputError(f"{path}: `{name}` lacks {lacking[0]}. Add it where that text belongs.")
    return Prompts(language, texts | own, frozenset(own))
