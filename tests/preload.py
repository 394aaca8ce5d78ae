"""What the process that the commands are forked from has imported already. It must start no thread."""

import gc
import importlib
import warnings

gc.disable()
warnings.filterwarnings("ignore", module="pydantic")
for name in (
    *("litellm", "litellm.proxy.openai_files_endpoints.common_utils", "litellm.litellm_core_utils.default_encoding"),
    *("openpyxl", "numpy", "tqdm", "filelock", "PIL.Image", "evaluate.stages.run"),
):
    importlib.import_module(name)
gc.freeze()
gc.enable()
