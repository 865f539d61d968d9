"""The command line: thin shells over the functions of `scenegauge`. Nothing heavy is imported until one runs."""

import errno
import os
import sys
from collections.abc import Callable

import typer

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
from scenegauge.cli.printing import (
    release_stdout,
    reserve_stdout,
    results_alone_on_stdout,
    show_warnings,
)
from scenegauge.core.errors import ScenegaugeError
from scenegauge.core.garbage_collection import skip_last_collection

app = typer.Typer(
    name="scenegauge",
    help="Turn annotated 3D scenes into spatial benchmarks and training data, run models on them, and score them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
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
for command in _COMMANDS:
    app.command(command.__name__.removesuffix("_benchmark"))(results_alone_on_stdout()(command))
app.add_typer(admin.admin, name="admin")


def _show_version(asked: bool) -> None:
    if asked:
        from scenegauge.core.release import VERSION

        print(f"scenegauge {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the release."
    ),
) -> None:
    show_warnings()


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    is_own_process = sys.stdout is not None and sys.stdout is sys.__stdout__
    if is_own_process:
        reserve_stdout()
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
