"""Which pretrained models are used, and getting them into their folder. Nothing is ever sent but their names."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from service.base.errors import Refusal
from worker.downloading import Pin, fetch

PATIENCE_SECONDS = 10
_REMEDY = (
    "Run `brandtide models` once huggingface.co can be reached. Or run it on another machine, and point "
    "BRANDTIDE_MODELS at a copy of that folder."
)


class Model(NamedTuple):
    name: str
    revision: str
    licence: str
    purpose: str
    files: Mapping[str, Pin]

    @property
    def megabytes(self) -> int:
        return round(sum(pin.size for pin in self.files.values()) / 1e6)

    def folder(self, models: Path) -> Path:
        return models / self.name / self.revision

    def is_in(self, models: Path) -> bool:
        return all(pin.matches(self.folder(models) / file) for file, pin in self.files.items())

    def state(self, models: Path) -> Literal["here", "broken", "not downloaded"]:
        if self.is_in(models):
            return "here"
        return "broken" if all((self.folder(models) / file).exists() for file in self.files) else "not downloaded"


STAR_MODEL = Model(
    "nlptown/bert-base-multilingual-uncased-sentiment",
    "8f6f4e3a8f70be4b65d3a4a8762b6d781cda240d",
    licence="MIT",
    purpose="stars from text",
    files={
        "config.json": Pin(953, "e5387cfa72d4b8f301b7df84365195d25711212b6c3d377cace2b18c3a911a74"),
        "model.safetensors": Pin(669_464_588, "0435c6c12c80a0a2206137c9fa8f6478fce4f4de88ac3d43d0f0e0da3c8c767b"),
        "vocab.txt": Pin(871_891, "87b44292b452f6c05afa49b2e488e7eedf79ea4f4c39db6f2f4b37764228ef3f"),
    },
)
ENCODER = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    licence="Apache 2.0",
    purpose="meaning, across languages",
    files={
        "config.json": Pin(645, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
        "model.safetensors": Pin(470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
        "tokenizer.json": Pin(9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
    },
)
ENGLISH_ENCODER = Model(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    licence="Apache 2.0",
    purpose="meaning, in English",
    files={
        "config.json": Pin(612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
        "model.safetensors": Pin(90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
        "tokenizer.json": Pin(466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
    },
)
MODELS = STAR_MODEL, ENCODER, ENGLISH_ENCODER


class Unavailable(Refusal):
    """The models are missing or broken, and could not be downloaded."""


def download(
    models: Path,
    on_progress: Callable[[float], None],
    patience: float = PATIENCE_SECONDS,
    which: Sequence[Model] = MODELS,
) -> None:
    """Get the files that are missing or broken."""
    from huggingface_hub import get_session, hf_hub_url  # slow to import

    files = [(model, model.folder(models) / file, pin) for model in which for file, pin in model.files.items()]
    wanted = [(model, path, pin) for model, path, pin in files if not pin.matches(path)]
    done, total = 0, sum(pin.size for *_, pin in wanted)

    def tell(arrived: int) -> None:
        on_progress(min(1, (done + arrived) / total))

    for model, path, pin in wanted:
        try:
            fetch(get_session(), hf_hub_url(model.name, path.name, revision=model.revision), path, pin, patience, tell)
        except Exception as error:  # of the network, the disk, or a mistyped proxy or mirror
            broken = f"has a broken {path.name}, which " if path.exists() else ""
            cause = str(error).partition("\n")[0][:150].rstrip(".")
            fault = f"The pretrained model {model.name} {broken}could not be downloaded: {cause}."
            raise Unavailable(f"{fault} {_REMEDY}") from None
        done += pin.size
        tell(0)
