"""Parse the command line and run one command. Nothing heavy is imported before that, so --help answers at once."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from brandtide.parser import build_parser
from service.base.garbage_collection import collect_seldom

_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    if sys.platform == "win32":
        sys.exit("brandtide runs on Linux and macOS. On Windows, install it in WSL: https://aka.ms/wsl")
    collect_seldom()
    # torch's threads would spin while they wait, which on a busy machine takes the cores from those at work.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's spin too, and its products here are small
    try:
        return _run(build_parser().parse_args(words))
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run(arguments: Namespace) -> int:
    from sqlalchemy.exc import DatabaseError

    from brandtide.terminal import tell
    from service.base.errors import Refusal
    from service.base.settings import Settings

    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has every character
    try:
        import_module(f"brandtide.commands.{arguments.module}").run(arguments, Settings.from_environment(os.environ))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Refusal, OSError) as error:
        tell(f"brandtide: {error}")
        return 1
    except DatabaseError as error:
        tell(f"brandtide: the database failed: {error.orig}")
        return 1
    return 0
