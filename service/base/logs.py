"""Logs as lines of JSON on standard error, or as plain text at a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from sqlalchemy.exc import OperationalError

from service.base.errors import Refusal

_OURS = ("brandtide", "service", "worker")


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(levelname)s: %(message)s") if sys.stderr.isatty() else JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.WARNING if sys.stderr.isatty() else logging.INFO)


class JsonLines(logging.Formatter):
    """Pass further keys as `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": describe_error(error), "stack": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}
        return json.dumps(line)


def describe_error(error: BaseException) -> str:
    """Most errors are named only: a message may repeat what it failed on, be that a review or a secret."""
    if isinstance(error, OperationalError):
        return f"OperationalError: {error.orig}".splitlines()[0]
    return f"{type(error).__name__}: {error}" if isinstance(error, Refusal) else type(error).__name__
