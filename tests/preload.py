"""What the process that the commands are forked from has done already. It must start no thread."""

import contextlib
import gc
import importlib
import pkgutil
import warnings

gc.disable()
warnings.filterwarnings("ignore", module="pydantic")

LIBRARIES = (
    "chardet",
    "filelock",
    "matplotlib.figure",
    "matplotlib.backends.backend_svg",
    "openpyxl",
    "PIL.Image",
    "tqdm",
)
# What LiteLLM imports and builds during its first call.
FIRST_CALL = (
    *("proxy.openai_files_endpoints.common_utils", "proxy.spend_tracking.savings", "_service_logger"),
    *("litellm_core_utils.default_encoding", "litellm_core_utils.logging_callback_manager"),
    *(f"llms.{name}.chat.transformation" for name in ("fal_ai", "hosted_vllm", "litellm_proxy")),
    "llms.github_copilot.authenticator",
    "proxy._types",  # at its first error
)
MODELS = {"router": ("GenericLiteLLMParams", "LiteLLM_Params"), "utils": ("Message", "Choices", "ModelResponse")}
OURS = ("evaluate.cli", "evaluate.grading", "evaluate.report", "evaluate.files", "analyze.rules", "analyze.model")

for name in ("litellm", *LIBRARIES):
    importlib.import_module(name)
for name in FIRST_CALL:
    with contextlib.suppress(ModuleNotFoundError):  # its versions differ
        importlib.import_module(f"litellm.{name}")
for module, names in MODELS.items():
    for name in names:
        getattr(importlib.import_module(f"litellm.types.{module}"), name).model_rebuild()
for package in (importlib.import_module(f"livek12bench.{name}") for name in OURS):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("parquet"):  # pyarrow starts a thread
            importlib.import_module(module.name)
gc.freeze()
gc.enable()
