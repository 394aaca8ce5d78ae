"""Runs a Transformers chat model, with or without vision. Imported only when one is called."""

import base64
import functools
import io
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from ..records import Reply
from .faults import CallError, Fault

_one_at_a_time = threading.Lock()


@functools.lru_cache(maxsize=4)
def _load(name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name = str(Path(name).expanduser()) if name.startswith("~") else name
    try:
        sees = type(transformers.AutoConfig.from_pretrained(name)) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        processor = (transformers.AutoProcessor if sees else transformers.AutoTokenizer).from_pretrained(name)
        loader = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
        on_gpu = torch.cuda.is_available()
        model = loader.from_pretrained(name, dtype="auto" if on_gpu else torch.float32)
    except (OSError, ValueError, ImportError) as error:
        raise CallError(Fault.UNKNOWN_MODEL, f"no such model can be loaded from {name}: {error}") from error
    if not processor.chat_template:
        raise CallError(Fault.UNKNOWN_MODEL, f"no such model for chat: {name} has no chat template")
    return processor, model.to("cuda" if on_gpu else "cpu").eval()


def generate(name: str, messages: Sequence[dict], params: Mapping[str, Any], abandoned: threading.Event) -> Reply:
    with _one_at_a_time, torch.inference_mode():
        processor, model = _load(name)
        tokenizer = getattr(processor, "tokenizer", processor)
        chat = [_message(message, sees=tokenizer is not processor) for message in messages]
        inputs = processor.apply_chat_template(
            chat,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            **_without_enlarging(processor, chat),
        ).to(model.device)
        start = inputs["input_ids"].shape[1]
        context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 4096
        room = params.get("max_tokens") or params.get("max_completion_tokens") or context
        if start + room > context:  # worded as a server would, so that `generate` fits the limit and records it
            raise CallError(Fault.TOO_LONG, f"the context length is {context} tokens, with {start} in the messages")
        options = _sampling(params, tokenizer) | {"use_cache": True}  # some models are published with it off
        if allowed := params.get("allowed_replies"):
            options["prefix_allowed_tokens_fn"] = _only(allowed, tokenizer, start)
        stop = [lambda tokens, *_, **__: torch.tensor([abandoned.is_set()], device=tokens.device)]
        tokens = model.generate(**inputs, max_new_tokens=room, stopping_criteria=stop, **options)[0, start:]
    usage = {"prompt_tokens": start, "completion_tokens": len(tokens), "total_tokens": start + len(tokens)}
    text = tokenizer.decode(tokens, skip_special_tokens=True).strip()
    return Reply(text, finish_reason="length" if len(tokens) >= room else "stop", usage=usage)


def _without_enlarging(processor: Any, chat: list[dict]) -> dict[str, Any]:
    """SmolVLM and its kin blow every picture up to 16 tiles, which takes a CPU a minute and shows nothing more."""
    settings = getattr(processor, "image_processor", None)
    tiling = getattr(settings, "max_image_size", None)
    tile = tiling.get("longest_edge") if isinstance(tiling, Mapping) else None
    sides = [max(part["image"].size) for turn in chat for part in turn["content"] if tile and "image" in part]
    if not (settings and tile and sides):
        return {}
    edge = min(settings.size["longest_edge"], tile * math.ceil(max(sides) / tile))
    return {"processor_kwargs": {"size": {"longest_edge": edge}}}


def _message(message: dict, sees: bool) -> dict:
    content = message["content"]
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if sees:
        return {"role": message["role"], "content": [_picture(part) if "image_url" in part else part for part in parts]}
    if any("image_url" in part for part in parts):
        raise CallError(Fault.REJECTED, "this model cannot see pictures")
    return {"role": message["role"], "content": "\n".join(part["text"] for part in parts)}


def _picture(part: dict) -> dict:
    content = base64.b64decode(part["image_url"]["url"].partition(",")[2])
    return {"type": "image", "image": Image.open(io.BytesIO(content)).convert("RGB")}


def _sampling(params: Mapping[str, Any], tokenizer: Any) -> dict[str, Any]:
    options: dict[str, Any] = {"do_sample": bool(params.get("temperature"))}
    if options["do_sample"]:
        options |= {"temperature": float(params["temperature"]), "top_p": params.get("top_p") or 1.0}
    if params.get("seed") is not None:
        torch.manual_seed(params["seed"])
    if params.get("stop"):
        options |= {"stop_strings": params["stop"], "tokenizer": tokenizer}
    return options


def _only(replies: Sequence[str], tokenizer: Any, start: int) -> Callable[[int, Any], list[int]]:
    """Allow only the tokens that continue one of `replies`."""
    paths = [[*tokenizer.encode(reply, add_special_tokens=False), tokenizer.eos_token_id] for reply in replies]

    def next_tokens(_: int, tokens: Any) -> list[int]:
        said = tokens[start:].tolist()
        onward = {path[len(said)] for path in paths if path[: len(said)] == said and len(path) > len(said)}
        return sorted(onward) or [tokenizer.eos_token_id]

    return next_tokens
