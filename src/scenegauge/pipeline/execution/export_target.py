"""Where an export goes. It is made beside its target under a lock, and then replaces only what an export wrote."""

import filecmp
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scenegauge.core.atomic import move_into_place, remove
from scenegauge.core.errors import InputError
from scenegauge.core.ledger import STATE, Ledger, delete_files, files_below, listed_outputs
from scenegauge.core.notices import warn
from scenegauge.core.seeding import digest_of
from scenegauge.pipeline.execution.locking import locked
from scenegauge.pipeline.execution.made_from import read_record, record_path
from scenegauge.pipeline.execution.staleness import mark_stale, remove_reports
from scenegauge.pipeline.execution.unlisted import unlisted_export, unlisted_files
from scenegauge.pipeline.released_builds import keep_released_build


def _taken(target: Path) -> InputError:
    return InputError(target, "already exists; choose another path, or add --overwrite")


def _ours_in(folder: Path) -> set[str]:
    """Whatever command wrote them."""
    record = read_record(folder)
    listed = listed_outputs(folder)
    if record is not None and record.version == 1:
        return listed | unlisted_files(folder, record)
    return listed or unlisted_export(folder)


def _replace_folder(made: Path, target: Path) -> None:
    names = files_below(made)
    keep_released_build(target)
    with locked(target / STATE, target):
        ledger = Ledger(target, "export")
        old = _ours_in(target)
        ledger.add(old | set(names))
        remove(record_path(target))
        remove(target / STATE / "work")
        delete_files(target, old)
        remove_reports(target)
        others = sorted(set(files_below(target)) - set(names))
        if others:
            warn(
                f"{target}: {len(others):,} other files, such as {others[0]}, are not of this export and were left"
            )
        move_into_place(made, target)
        remove(target / STATE / "written")
        ledger.add(names)
    mark_stale(target)


def _place_media(made: Path, folder: Path, owner: str, overwrite: bool) -> None:
    """The media beside a single file. `x.json` and `x.jsonl` share such a folder, so each lists its own."""
    names = files_below(made)
    ledger = Ledger(folder, f"export-{digest_of(owner)}")
    for name in () if overwrite else names:
        if (folder / name).exists() and not filecmp.cmp(made / name, folder / name, shallow=False):
            raise _taken(folder / name)
    old = ledger.names().difference(
        *(other.names() for other in Ledger.all_of(folder) if other != ledger)
    )
    ledger.add(names)
    delete_files(folder, old - set(names))
    move_into_place(made, folder)


def _publish(stage: Path, target: Path, overwrite: bool) -> None:
    made = stage / target.name
    if target.is_dir() and not made.is_dir():
        raise InputError(target, "is a folder, but this export is a single file")
    if target.is_file() and made.is_dir():
        target.unlink()
    for beside in sorted(set(stage.iterdir()) - {made}):
        _place_media(beside, target.parent / beside.name, target.name, overwrite)
    if target.is_dir() and any(target.iterdir()):
        _replace_folder(made, target)
        return
    if made.is_dir():
        Ledger(made, "export").add(files_below(made))
    if target.is_dir() and not target.is_mount():
        target.rmdir()  # so that the export appears in one step
    move_into_place(made, target)


@contextmanager
def staged(target: Path, overwrite: bool, reads: Sequence[Path]) -> Iterator[Path]:
    """Yield a path for the file or folder. That, and any folder beside it, take their place if the block ends well."""
    if any(path.resolve().is_relative_to(target) for path in (*reads, Path.cwd())):
        raise InputError(
            target, "holds the source or the current folder; write the export somewhere else"
        )
    home = target.with_name(f".exporting-{digest_of(target.name)}")
    stage = home / "stage"
    with locked(home, target):
        try:
            remove(stage)  # of an export that was killed
            if target.exists() and not overwrite and (target.is_file() or any(target.iterdir())):
                raise _taken(target)
            stage.mkdir()
            yield stage / target.name
            _publish(stage, target, overwrite)
        except OSError as error:
            if error.errno and (error.filename is None or home.name in str(error.filename)):
                raise OSError(error.errno, error.strerror, str(target)) from error
            raise
        finally:
            remove(stage)
