"""A data file as lines of text, whether or not it is gzipped."""

import contextlib
import gzip
import io
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, AnyStr

import attrs

from coalkit.errors import DataError

MAX_CHARACTERS = 4_000_000_000
MAX_LINES = 100_000_000
MAX_GENE_COPIES = 2_000_000
#: Gene copies times columns, each of which takes a byte of memory.
MAX_CELLS = 2_000_000_000
_HEAD_CHARACTERS = 65_536
# A chunk stays in the processor's cache through the passes over it.
_CHUNK_SIZE = 1 << 16
# The best that gzip can do is 1,030 to 1, on one repeated byte.
_MAX_GZIP_RATIO = 600
_CHARACTERS_ALWAYS_ALLOWED = 20_000_000
# Joining files leaves these at the starts and ends of lines.
_BYTE_ORDER_MARK, _END_OF_FILE = "\ufeff", "\x1a"
_STRAY_MARKS = _BYTE_ORDER_MARK + _END_OF_FILE


@attrs.frozen
class DataFile:
    """Reads UTF-8 text with any line ends, and words the errors that point into it."""

    path: Path

    def error(self, problem: str, line: int | None = None) -> DataError:
        """Return the error to raise for a problem, whose last sentence is the fix."""
        return DataError(f"{self.path}{f':{line}' if line else ''}: {problem}")

    def unknown_format(self, formats: Sequence[str]) -> DataError:
        head = self.head()
        if head.startswith(("PK\x03\x04", "\\xd0\\xcf\x11")):
            return self.error("this is a workbook or a zip archive. Save it as CSV, or unzip it.")
        if "\0" in head:
            return self.error("this is binary, or UTF-16 text. Save it as text, in UTF-8.")
        return self.error(f"the format is none of {', '.join(formats)}. Save it as one of them.")

    def head(self) -> str:
        """Return the start of the file, without leading white space."""
        with self._open_text() as text:
            head = text.read(_HEAD_CHARACTERS).lstrip()
        if not head:
            raise self.error("the file is empty. Check that it was saved or copied in full.")
        return head

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield the number and the text of each line that is not blank, without its end."""
        number = 0
        for block in self._blocks():
            for line in block.split("\n"):
                number += 1
                if text := self._kept(line, number):
                    yield number, text

    def joined_lines(self, marks: str) -> Iterator[tuple[int, str]]:
        """Yield what `lines` does, but with runs of lines that hold none of `marks` as one.

        A run has the number of its first line. Wrapped sequences then take no step for each line.
        """
        number = 1
        for block in self._blocks():
            for piece in _cut_at_marked_lines(block, marks + _STRAY_MARKS):
                joined = piece.replace("\n", "")
                num_blank = piece.count("\n", 0, len(piece) - len(piece.lstrip()))
                if text := self._kept(joined, number + num_blank):
                    yield number + num_blank, text
                number += len(piece) - len(joined) + 1

    def copy_to(self, target: IO[bytes]) -> None:
        """Write the unzipped bytes to an empty file, and rewind it."""
        with self.open() as stream:
            target.writelines(self._chunks(stream))
        target.seek(0)

    def check_size(self, num_rows: int, num_columns: int) -> None:
        """Refuse a sample that is too large, before memory is taken for it."""
        if num_rows > MAX_GENE_COPIES or num_rows * num_columns > MAX_CELLS:
            raise self.error(
                f"{num_rows:,} gene copies by {num_columns:,} sites is too large. The limits are "
                f"{MAX_GENE_COPIES:,} copies and {MAX_CELLS:,} cells. Use fewer of either."
            )

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unzipped bytes."""
        try:
            opener: Any = gzip.open if self._is_gzipped() else open
            with opener(self.path, "rb") as stream:
                yield stream
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise self.error("the gzipped file is cut short or damaged. Copy it again.") from None
        except OSError as error:
            raise self.error(f"cannot read this file ({error.strerror}). Check the path.") from None

    @contextlib.contextmanager
    def _open_text(self) -> Iterator[IO[str]]:
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="backslashreplace")

    def _is_gzipped(self) -> bool:
        if self.path.exists() and not self.path.is_file():
            raise self.error("this is a folder or a pipe. Give the path of a file.")
        with self.path.open("rb") as stream:
            return stream.read(2) == b"\x1f\x8b"

    def _kept(self, line: str, number: int) -> str:
        if number > MAX_LINES:
            raise self._too_large()
        text = line.rstrip(_END_OF_FILE).lstrip(_BYTE_ORDER_MARK)
        return "" if text.isspace() else text

    def _blocks(self) -> Iterator[str]:
        """Yield the text in blocks of whole lines, each without its last line's end."""
        unfinished: list[str] = []
        with self._open_text() as text:
            for chunk in self._chunks(text):
                lines, end, rest = chunk.rpartition("\n")
                if end:
                    yield "".join([*unfinished, lines])
                    unfinished = []
                unfinished.append(rest)
        yield "".join(unfinished)

    def _chunks(self, stream: IO[AnyStr]) -> Iterator[AnyStr]:
        size = 0
        while chunk := stream.read(_CHUNK_SIZE):
            size += len(chunk)
            by_ratio = _MAX_GZIP_RATIO * os.lseek(stream.fileno(), 0, os.SEEK_CUR)
            if size > min(MAX_CHARACTERS, max(by_ratio, _CHARACTERS_ALWAYS_ALLOWED)):
                raise self._too_large()
            yield chunk

    def _too_large(self) -> DataError:
        return self.error(
            f"the file is too large. The limits are {MAX_CHARACTERS:,} characters, {MAX_LINES:,} "
            f"lines, and {_MAX_GZIP_RATIO} times its gzipped size. Unzip it, or cut out a part."
        )


def _cut_at_marked_lines(block: str, marks: str) -> Iterator[str]:
    """Yield each line that holds a mark, and each run of lines between, without its last end."""
    spans = set()
    for mark in marks:
        end = 0
        while (place := block.find(mark, end)) >= 0:
            end = block.find("\n", place) % (len(block) + 1)  # The last line has no end.
            spans.add((block.rfind("\n", 0, place) + 1, end))
    done = 0
    for start, end in sorted(spans):
        if start > done:
            yield block[done : start - 1]
        yield block[start:end]
        done = end + 1
    if done <= len(block):
        yield block[done:]
