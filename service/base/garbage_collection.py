"""Python's garbage collector, set for work in large batches."""

import atexit
import gc

_OBJECTS_PER_COLLECTION = 100_000  # at Python's 700, a sixth of an import's time goes on rows that are still in use


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # going through all of torch's objects would delay the exit by a second
