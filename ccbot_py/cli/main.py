"""The `ccbot` command: gathers the subcommands and turns errors into exit statuses."""

import gc
import importlib
import io
import os
import pkgutil
import signal
import sys
import threading
from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ccbot_py.cli import commands, help, plain, windows
from ccbot_py.cli.output import remark
from ccbot_py.errors import CcbotError, RunError, UsageError, masked
from ccbot_py.version import __version__

INTERRUPTED = 130
# Work that cannot be broken off in this time is abandoned; the journal makes that safe.
GRACE_SECONDS = 4.0

_INSTEAD_OF_REPEATING = {
    "--as": "; for several sites, use --map",
    "--seed": "; for several seeds, use --trials",
}


class Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        help.write_commands(self.commands, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        plain.skip_validation(self, ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # The parser's own errors repeat what was typed.
            if isinstance(message := getattr(error, "message", None), str):
                error.__dict__["message"] = masked(message)
            raise


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        help.write_options(ctx, formatter)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        help.write_example(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses `--dir a --dir b` and `--baseline "$UNSET"`, which would pass in silence."""
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                hint = _INSTEAD_OF_REPEATING.get(option.opts[0], ", but takes one value")
                raise UsageError(f"{option.opts[0]} is given {times} times{hint}")
            if option.param_type_name == "option" and values.get(option.name) == "":
                raise UsageError(f"{option.opts[0]} is empty; give a value, or leave it out")
        plain.skip_validation(self, ctx)
        rest = super().parse_args(ctx, args)
        if windows.IS_WINDOWS:
            for each in self.params:
                if each.name in ctx.params:
                    ctx.params[each.name] = windows.expanded(each.metavar, ctx.params[each.name])
        return rest


app = typer.Typer(
    cls=Commands,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Crawl as Common Crawl's CCBot would. For a command's options, add --help to it."""
    if version or not context.invoked_subcommand:
        print(f"ccbot-py {__version__}" if version else context.get_help())
        raise typer.Exit
    _name_ignored_variables()


def _name_ignored_variables() -> None:
    if variables := sorted(name for name in os.environ if name.startswith("CCBOT_")):
        from ccbot_py.settings.load import resembles_a_setting

        if ignored := [name for name in variables if not resembles_a_setting(name)]:
            remark(f"ignoring {', '.join(ignored)}: no such setting; a flag must be typed")


def _use_our_command(group: typer.Typer) -> None:
    for command in group.registered_commands:
        command.cls = Command
    for subgroup in group.registered_groups:
        assert subgroup.typer_instance
        _use_our_command(subgroup.typer_instance)


for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
_use_our_command(app)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads spin, and we never use them
    gc.set_threshold(500_000)  # a crawl makes millions of objects, and hardly any cycles
    sys.setswitchinterval(0.0005)  # or a checkpoint's thread keeps the sockets waiting
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    interrupted = _catch_signals()
    try:
        for argument in sys.argv:
            if argument.encode(errors="replace").decode() != argument:
                raise UsageError(f"the argument {argument} is not UTF-8 text")
        app(prog_name="ccbot", windows_expand_args=False)
    except BaseException as error:
        if interrupted.is_set():  # DuckDB, for one, turns the interrupt into an error of its own
            remark("interrupted")
            sys.exit(INTERRUPTED)
        if not isinstance(error, CcbotError | OSError):
            raise
        remark(str(error))
        sys.exit(getattr(error, "exit_status", RunError.exit_status))
    finally:
        gc.freeze()  # or Python would search the whole heap for cycles on its way out


def _catch_signals() -> threading.Event:
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        if interrupted.is_set():
            os._exit(INTERRUPTED)
        interrupted.set()
        deadline = threading.Timer(GRACE_SECONDS, os._exit, [INTERRUPTED])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    return interrupted
