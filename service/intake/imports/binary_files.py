"""Workbooks and Parquet files as JSON Lines, decoded once, in a process of their own."""

import os
import shutil
import subprocess
import sys
import weakref
import zipfile
from contextlib import ExitStack
from tempfile import TemporaryFile

from service.base import limits
from service.base.errors import Invalid
from service.intake.imports import decoder
from service.intake.imports.files import File, room_to_unpack, size_of, zip_members


def decode_parquet(file: File) -> File:
    return _decode(file, "parquet", "a Parquet file", limits.DECODING_BYTES, room_to_unpack(file))


def decode_workbook(file: File) -> File:
    with file.open() as stream:
        is_packed = zipfile.is_zipfile(stream)
    size = sum(member.file_size for member in zip_members(file, limits.WORKBOOK_BYTES)) if is_packed else size_of(file)
    memory = limits.DECODING_BYTES + limits.DECODING_TIMES * size
    return _decode(file, "workbook", "a workbook", memory, min(memory, limits.FILE_BYTES))


def _decode(file: File, kind: str, described: str, memory: int, room: int) -> File:
    with file.open() as stream, TemporaryFile() as given, ExitStack() as stack:
        shutil.copyfileobj(stream, given)
        given.seek(0)
        output = stack.enter_context(TemporaryFile())
        command = [sys.executable, "-P", decoder.__file__, kind, str(memory), str(room)]
        done = subprocess.run(
            command, stdin=given, stdout=output, stderr=subprocess.PIPE, env=os.environ | {"RUST_BACKTRACE": "0"}
        )
        if done.returncode == decoder.DAMAGED and output.seek(0, os.SEEK_END) < room:
            reason = " ".join(done.stderr.decode(errors="replace").split())[-200:]
            raise Invalid(f"it is not {described} that can be opened ({reason})")
        if done.returncode:
            cause = ", most often for a stray cell far from the others" * (kind == "workbook")
            raise Invalid(
                f"reading it takes more than its limit of {memory // 2**20:,} MiB of memory or {room // 2**20:,} MiB "
                f"of text{cause}. Save its reviews as CSV"
            )
        decoded = File.of(file.name, output)
        weakref.finalize(decoded, stack.pop_all().close)
        return decoded
