"""The command line: thin shells over the functions of `scenegauge`. Nothing heavy is imported until one runs."""

import errno
import os
import sys
from collections.abc import Callable

import click

from scenegauge.cli.commands import (
    admin,
    audit,
    build,
    compare,
    demo,
    export,
    import_benchmark,
    ingest,
    run,
    score,
    serve,
    submit,
    synth,
    train,
    view,
)
from scenegauge.cli.parameters import command_of
from scenegauge.cli.printing import (
    release_stdout,
    reserve_stdout,
    results_alone_on_stdout,
    show_warnings,
)
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.garbage_collection import note_own_process, skip_last_collection

_COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    synth.synth,
    ingest.ingest,
    build.build,
    import_benchmark.import_benchmark,
    run.run,
    score.score,
    audit.audit,
    compare.compare,
    export.export,
    train.train,
    view.view,
    serve.serve,
    submit.submit,
]


class _InOrder(click.Group):
    """Its help lists the commands in the order of the work, not of the alphabet."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    "scenegauge",
    cls=_InOrder,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(
    package_name="scenegauge", message="scenegauge %(version)s", help="Show the release."
)
def app() -> None:
    """Turn annotated 3D scenes into spatial benchmarks and training data, run models on them, and score them."""
    show_warnings()


for command in _COMMANDS:
    name = command.__name__.removesuffix("_benchmark")
    app.add_command(command_of(results_alone_on_stdout()(command), name))
app.add_command(
    _InOrder(
        "admin",
        [command_of(each, each.__name__.replace("_", "-")) for each in admin.COMMANDS],
        help="Look after a leaderboard: its accounts, entries and scoring.",
    )
)


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    is_own_process = sys.stdout is not None and sys.stdout is sys.__stdout__
    if is_own_process:
        reserve_stdout()
        note_own_process()
        # As it loads, each copy of OpenBLAS would keep every core spinning for a tenth of a second.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        app()
    except SystemExit as ended:
        if ended.code == 130:
            print(
                "Stopped. Finished work is kept: run the same command again to go on.",
                file=sys.stderr,
            )
        raise
    except (ScenegaugeError, OSError) as error:
        if os.environ.get("SCENEGAUGE_TRACEBACK"):
            raise
        if isinstance(error, OSError) and error.strerror:
            place = ""
            if error.filename:
                place = f"{error.filename}: "
            if error.errno == errno.ENOSPC:
                cause = f"the disk is full ({error.strerror})"
            else:
                cause = error.strerror
            _fail(
                f"{place}{cause}. Finished work is kept: mend that and run the same command again"
            )
        _fail(str(error))
    finally:
        if is_own_process:
            release_stdout()
            skip_last_collection()
