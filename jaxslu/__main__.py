"""`jaxslu NAME ...` is `python -m jaxslu.NAME ...`."""

import importlib
import sys

from jaxslu import __version__

COMMANDS = (
    "train",
    "evaluate",
    "predict",
    "convert",
    "transcribe",
    "sweep",
    "benchmark",
    "export",
    "study",
)


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in COMMANDS:
        module = importlib.import_module(f"jaxslu.{name}")
        module.command.run(module.main, arguments)
    elif name == "--version":
        print(f"jaxslu {__version__}")
    elif name in ("-h", "--help"):
        print("Usage: jaxslu COMMAND [FLAGS]. Each command has its own --help.\n")
        for name in COMMANDS:
            summary = importlib.import_module(f"jaxslu.{name}").command.usage.splitlines()[0]
            print(f"  {name:<12}{summary}")
    else:
        sys.exit(f"error: no command {name!r}; the commands are {', '.join(COMMANDS)}")


if __name__ == "__main__":
    main()
