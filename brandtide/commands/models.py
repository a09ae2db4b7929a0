from argparse import Namespace

from brandtide.terminal import progress_bar, show_table
from service.base.settings import Settings
from worker.models import MODELS, download


def run(arguments: Namespace, settings: Settings) -> None:
    if not arguments.list:
        with progress_bar("Downloading", total=1) as (bar, task):
            download(settings.models, lambda done: bar.update(task, completed=done))
    rows = [
        [each.name, each.revision[:7], each.purpose, each.licence, str(each.megabytes), state]
        for each in MODELS
        for state in ["here" if each.is_in(settings.models) else "not downloaded"]
    ]
    show_table(
        f"Pretrained models, in {settings.models}", ["Model", "Revision", "For", "Licence", "MB>", "State"], rows
    )
