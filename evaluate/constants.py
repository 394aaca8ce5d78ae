"""Your configuration. A `livek12bench.toml` with the same names overrides it, and flags override both."""

# Self-hosted models: name -> base URL of an OpenAI-compatible server, or a list of replicas.
#   "qwen3-vl-8b": "http://localhost:8000/v1"
vllm_models: dict = {}

# Labels with a served name, URL, key variable or parameters of their own.
#   "sol-high": {"model": "gpt-6.2-sol", "params": {"reasoning_effort": "high"}}
#   "lab": {"model": "Qwen/Qwen3-8B", "base_url": "http://gpu-box:8000/v1", "api_key_env": "LAB_KEY"}
models: dict = {}

# US dollars per million tokens, where LiteLLM has no price or yours differs.
#   "lab": {"input": 0.1, "output": 0.4}
prices: dict = {}

# `solve.py --models` with no names runs all of these.
solvers = [
    "gpt-6.2-sol",
    "gpt-6.1-terra",
    "gpt-6-luna",
    "claude-opus-4-6",
    "claude-sonnet-4-6",
    "gemini-3.1-pro",
    "gemini-3-flash",
    "kimi-k3.1-pro",
    "glm-5v-turbo",
    "qwen4-max",
    "qwen3.7-plus",
]

# The panel is the first three that are not the solver. The next is a spare for one that fails.
verifiers = ["gpt-6-luna", "gemini-3.5-flash-lite", "qwen3.8-flash", "gpt-6.1-terra"]

critics = ["claude-sonnet-4-6", "gemini-3-flash"]

PROMPT_LANG = "en"  # or "zh"

# A hub id, or a local folder that `datasets` can load.
dataset = "Shawn-wxh/livek12bench"

# Relative paths start at this file's folder. For the installed command, `..` is the working directory.
paper_dir = "../data"
prediction_dir = "../predictions"
metrics_path = "../metrics/metrics.xlsx"

# The pictures of `photo` and `exam` mode. `{n}` counts from 1.
mode_cfg: dict = {
    "photo": {"picture": "{n}.png"},
    "exam": {"picture": "page_{n}.png", "max_images": 5},
}

# Weights for `metric.py --scoring paper`; docs/results.md has their names and defaults.
paper_scoring: dict = {}

# Python files that add a benchmark or a model provider; see docs/benchmarks.md.
plugins: list = []
