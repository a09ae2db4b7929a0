"""Which pretrained models are used, and getting them into their folder. Nothing is ever sent but their names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from service.base.errors import Refusal


class Model(NamedTuple):
    name: str
    revision: str
    licence: str
    purpose: str
    megabytes: int
    files: tuple[str, ...]

    def folder(self, models: Path) -> Path:
        return models / self.name / self.revision

    def is_in(self, models: Path) -> bool:
        return all((self.folder(models) / file).is_file() for file in self.files)


_COMMON = ("config.json", "tokenizer_config.json", "special_tokens_map.json", "model.safetensors")
STAR_MODEL = Model(
    "nlptown/bert-base-multilingual-uncased-sentiment",
    "8f6f4e3a8f70be4b65d3a4a8762b6d781cda240d",
    licence="MIT",
    purpose="stars from text",
    megabytes=670,
    files=("vocab.txt", *_COMMON),
)
ENCODER = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    licence="Apache 2.0",
    purpose="meaning, across languages",
    megabytes=480,
    files=("tokenizer.json", *_COMMON),
)
MODELS = STAR_MODEL, ENCODER
MEGABYTES = sum(model.megabytes for model in MODELS)


class Unavailable(Refusal):
    """The models are not in their folder, and could not be downloaded."""


def download(models: Path, on_progress: Callable[[float], None]) -> None:
    """Get those that are missing. A file appears whole or not at all."""
    from huggingface_hub import hf_hub_download  # slow to import
    from tqdm import tqdm

    done: float = sum(model.megabytes for model in MODELS if model.is_in(models))

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *given: Any, **options: Any) -> None:
            super().__init__(*given, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            on_progress(min(1, (done := done + (n or 0) / 1e6) / MEGABYTES))

    for model in (model for model in MODELS if not model.is_in(models)):
        try:
            for file in model.files:
                where: dict[str, Any] = {"revision": model.revision, "local_dir": model.folder(models)}
                hf_hub_download(model.name, file, **where, token=False, tqdm_class=Progress)
        except Exception as error:  # the client lets through those of its HTTP library, and of the disk
            cause = str(error.__cause__ or error).partition("\n")[0][:150].rstrip(".")
            raise Unavailable(f"The pretrained model {model.name} could not be downloaded: {cause}.") from None
