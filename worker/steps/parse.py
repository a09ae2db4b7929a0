"""Clean, cut and tokenise each new text, and index it for search."""

from worker.parsing import PARSE

STEP = PARSE
