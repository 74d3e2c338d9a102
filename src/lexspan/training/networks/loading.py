"""Opening a Hugging Face encoder: from a folder, from the cache, or else from the hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from lexspan.errors import LexspanError


def load_encoder(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    with _quiet():
        # By name, even a cached encoder is looked up on the hub, which offline takes minutes to fail.
        with suppress(Exception):  # it is a folder, or it is not cached whole
            configuration = huggingface_hub.try_to_load_from_cache(name, "config.json")
            if isinstance(configuration, str) and not Path(name).exists():
                return _open(str(Path(configuration).parent))
        try:
            return _open(name)
        except Exception as error:  # the hub, the network and each file format raise their own kinds
            cause = str(error).strip().partition("\n")[0]
            advice = (
                "The folder must hold a Hugging Face encoder's configuration, weights and tokenizer."
                if Path(name).exists()
                else "Check the name and the connection. Offline, pass the encoder's folder with --encoder."
            )
            raise LexspanError(f'The encoder "{name}" cannot be loaded ({cause}). {advice}') from error


def _open(name: str) -> tuple[Any, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    model, news = transformers.AutoModel.from_pretrained(
        name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    if missing := [key for key in news["missing_keys"] if not {"pooler", "decoder"} & set(key.split("."))]:
        raise ValueError(f"its weights lack {min(missing)}")
    if tokenizer.backend_tokenizer.get_vocab_size() <= len(tokenizer.all_special_ids):
        raise ValueError("its tokenizer has no vocabulary")
    return (model.get_encoder() if hasattr(model, "decoder") else model), tokenizer


@contextmanager
def _quiet() -> Iterator[None]:
    """An encoder's unused heads are no news."""
    verbosity, bars = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        if bars:
            transformers.logging.enable_progress_bar()
