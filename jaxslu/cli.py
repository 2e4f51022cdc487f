"""What every command shares: its own flags, `--help`, and errors as one message."""

import contextlib
import errno
import functools
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn, TextIO

from absl import flags

from jaxslu import registry
from jaxslu.errors import UserError

if TYPE_CHECKING:
    from jaxslu.tasks import Task
    from jaxslu.tasks.scorer import Model

log = logging.getLogger("jaxslu")

CONFIG_HELP = "A config file, or the name of a shipped one, such as alexa_music or massive:music."


class _Outlet:
    """A standard stream whose reader may leave: the command goes on, to its own exit status."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self.is_filter = stream, False

    @property
    def buffer(self) -> BinaryIO:
        """A command that streams bytes may have endless input, so it ends with its reader."""
        self.is_filter = True
        return self._stream.buffer

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if not isinstance(error, BrokenPipeError):
                error.filename = self._stream.name
                raise
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class Command:
    """A command line. Its flags are private, so commands can be imported side by side.

    `text`, `switch` and the like define one, with the arguments of absl's functions.
    """

    def __init__(self, usage: str | None) -> None:
        self.usage = (usage or "").strip()
        self.flags = flags.FlagValues()
        self.flags.set_gnu_getopt(True)
        self.text = functools.partial(flags.DEFINE_string, flag_values=self.flags)
        self.switch = functools.partial(flags.DEFINE_bool, flag_values=self.flags)
        self.integer = functools.partial(flags.DEFINE_integer, flag_values=self.flags)
        self.number = functools.partial(flags.DEFINE_float, flag_values=self.flags)
        self.words = functools.partial(flags.DEFINE_list, flag_values=self.flags)
        self.choice = functools.partial(flags.DEFINE_enum, flag_values=self.flags)
        self.repeated = functools.partial(flags.DEFINE_multi_string, flag_values=self.flags)

    def run(self, main: Callable[[list[str]], None], argv: Sequence[str] | None = None) -> None:
        """Parses `argv` and calls `main` with any `--config.KEY=VALUE`, then any other words."""
        args = list(sys.argv[1:] if argv is None else argv)
        if isinstance(sys.stdout, io.TextIOWrapper):  # A label must not crash a legacy console.
            sys.stdout.reconfigure(errors="backslashreplace")
        results = _Outlet(sys.stdout)
        with contextlib.redirect_stdout(results), contextlib.redirect_stderr(_Outlet(sys.stderr)):
            _log_to_stderr()
            try:
                if {"-h", "--help"} & set(args):
                    print(self._help())
                else:
                    main(self.parse(args))
                results.flush()
            except flags.Error as error:
                _fail(f"{error} (see --help)", status=2)
            except UserError as error:
                _fail(str(error), status=1)
            except OSError as error:
                if not (isinstance(error, BrokenPipeError) and results.is_filter):
                    _fail(_explained(error), status=1)
            except KeyboardInterrupt:
                _fail("interrupted", status=130)
            finally:
                with contextlib.suppress(OSError):  # Or Python's own last flush gives status 120.
                    results.write("")

    def parse(self, args: list[str]) -> list[str]:
        overrides = [arg for arg in args if arg.startswith("--config.")]
        self.flags.unparse_flags()
        return overrides + self.flags(["jaxslu", *(a for a in args if a not in overrides)])[1:]

    def _help(self) -> str:
        lines = [self.usage, "", "Flags:"]
        for name in self.flags:
            flag = self.flags[name]
            default = f" (default: {flag.default_as_str})" if flag.default else ""
            text = flags.text_wrap(flag.help + default, length=96, indent=" " * 6)
            lines += [f"  --{name}", text]
        return "\n".join(lines)


def required(flag: flags.FlagHolder) -> str:
    if not flag.value:
        raise UserError(f"--{flag.name} is required (see --help)")
    return flag.value


def given(*options: flags.FlagHolder | flags.Flag) -> dict[str, Any]:
    """The values of those that the user set."""
    return {flag.name: flag.value for flag in options if flag.present}


def refuse_arguments(arguments: Sequence[str]) -> None:
    """For commands that take only flags: a stray word is usually a flag's lost value."""
    if arguments:
        raise UserError(f"unexpected argument {arguments[0]!r}; write flags as --name=value")


def load_models(folder: str, baseline: str | None = None) -> tuple["Task", list["Model"]]:
    """A model's task, and the model with any baseline. Their compiled programs are kept."""
    from jaxslu.runtime.compiling import keep_compiled_programs

    keep_compiled_programs()
    task, model = registry.load(folder)
    return task, [model, registry.load(baseline, task.name).model] if baseline else [model]


def _log_to_stderr() -> None:
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)
    log.propagate = False


def _explained(error: OSError) -> str:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return str(error)
    return (
        f"no room to write {error.filename or 'the output, the cache or a temporary file'} "
        f"({error.strerror}); free some space, then run the same command again"
    )


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
