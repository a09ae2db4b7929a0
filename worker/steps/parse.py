"""Clean, cut and tokenise each new text."""

from worker.parsing import PARSE

STEP = PARSE
