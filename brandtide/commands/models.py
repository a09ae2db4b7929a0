from argparse import Namespace

from huggingface_hub.constants import HF_HUB_DOWNLOAD_TIMEOUT

from brandtide.terminal import progress_bar, show_table
from service.base.settings import Settings
from worker.models import MODELS, download


def run(arguments: Namespace, settings: Settings) -> None:
    if not arguments.list:
        with progress_bar("Downloading", total=1) as (bar, task):
            # Nothing else waits for this command, so a user behind a slow mirror may give it longer.
            download(settings.models, lambda done: bar.update(task, completed=done), HF_HUB_DOWNLOAD_TIMEOUT)
    rows = [
        [each.name, each.revision[:7], each.purpose, each.licence, str(each.megabytes), each.state(settings.models)]
        for each in MODELS
    ]
    show_table(
        f"Pretrained models, in {settings.models}", ["Model", "Revision", "For", "Licence", "MB>", "State"], rows
    )
