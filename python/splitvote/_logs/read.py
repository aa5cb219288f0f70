"""Opens the files that `read_logs` is given, and streams their bytes to the core's reader."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from .. import _core
from .._arguments import expanded, several, wrong_type
from .._config.source import Source
from .._execution import Execution
from .._text import encodable, listed
from .history import History

CHUNK = 2**18
MOST_FILES = 100_000
LAYOUTS = "a server log of OpenSearch or Elasticsearch, as text or JSON, plain or gzipped"


def read_logs(*logs: Source | Iterable[Source], progress: bool | None = None) -> History:
    """Find the elections in the server logs of one cluster: of one node, or better of all.

    The default log level is enough. Logs may be text or JSON, plain or gzipped, from OpenSearch 1
    to 3 or Elasticsearch 7 to 9.

    Args:
        *logs: Files, folders or open files, one or several, in any order. Folders are searched to
            any depth, and files in them that are not logs are skipped.
        progress: Whether to show a bar. By default, long calls show one in a terminal or notebook.

    Returns:
        The elections, and findings on what happened. Print it, or pass it to `calibrate`.

    Raises:
        ValueError: If a file that you name is no log, if there are no logs at all, or if they come
            from more than one cluster.
        OSError: If a file or folder cannot be read.

    Examples:
        >>> import splitvote as sv
        >>> history = sv.read_logs(sv.example_logs())
        >>> history.elections.duration.head(3).tolist()
        [1244.0, 1225.0, 1140.0]
    """
    sources = [source for given in logs for source in _sources(given)]
    if not sources:
        raise ValueError("logs must hold at least one file or folder, got none")
    reader, passed_over, has_log = _core.LogReader(), [], False
    with Execution(1, None, progress, "bytes") as execution:

        def read(name: str, file: IO[Any]) -> _core.Content:
            def chunk() -> bytes:
                data: bytes | str = file.read(CHUNK)
                execution.progress.finish(len(data))
                return data.encode(errors="replace") if isinstance(data, str) else bytes(data)

            return reader.read(encodable(name), chunk, (1, None))

        for name, file, is_named in _opened(sources):
            content = read(name, file)
            has_log |= content == _core.Content.log
            if content == _core.Content.other and is_named:
                raise ValueError(
                    f"{name} is not a log. Expected {LAYOUTS}. If it is an archive, unpack it. "
                    "To skip files that are not logs, give the folder instead"
                )
            if content == _core.Content.other:
                passed_over.append(encodable(name))
    if not has_log:
        names = [_name(source) for source in sources]
        hint = ". If they are in an archive, unpack it" if passed_over else ""
        raise ValueError(f"there are no logs in {listed(names[:3])}: expected {LAYOUTS}{hint}")
    return History._of(reader.finish(), passed_over)


def is_source(value: object) -> bool:
    return isinstance(value, str | os.PathLike) or hasattr(value, "read")


def _sources(given: Any) -> tuple[Source, ...]:
    """The paths or open files in one argument of `read_logs`, which may be one or a collection."""

    def checked(value: Any) -> Any:
        if not is_source(value):
            raise wrong_type("logs", "files, folders or open files", value)
        if value == "":  # which would stand for the working directory
            raise ValueError("logs must name a file or folder, got ''")
        return value

    is_one = is_source(given) or not isinstance(given, Iterable) or isinstance(given, bytes)
    return several("logs", [given] if is_one else given, checked, MOST_FILES, ordered=False)


def _name(source: Source) -> str:
    is_path = isinstance(source, str | os.PathLike)
    return os.fsdecode(source) if is_path else str(getattr(source, "name", "<stream>"))  # type: ignore[arg-type]


def _opened(sources: Iterable[Source]) -> Iterator[tuple[str, IO[Any], bool]]:
    """Opens each file once, however often it is given or linked to.

    It yields the name, the open file, and whether the user named it rather than its folder.
    """
    seen = set()
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            yield _name(source), source, True
            continue
        given = expanded(source)
        for path in _files_in(given) if given.is_dir() else [given]:
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                with path.open("rb", buffering=0) as file:
                    yield str(path), file, path is given


def _files_in(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error  # an unreadable folder would otherwise look like a node with nothing to say

    paths: list[Path] = []
    for parent, _, names in os.walk(folder, onerror=fail):
        paths += filter(Path.is_file, (Path(parent, name) for name in names))
        if len(paths) > MOST_FILES:
            raise ValueError(f"logs must have at most {MOST_FILES:,} files, and {folder} has more")
    return sorted(paths)
