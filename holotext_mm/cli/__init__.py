"""The `holotext` command. Each subcommand's module has `add_arguments` and `run_command`."""

import argparse
import importlib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from holotext_mm import __version__
from holotext_mm.errors import InputError

COMMANDS = {
    "detect": "detect words, lines and characters in images and PDFs",
    "read": "recognize the text in images and PDFs",
    "redact": "write copies of images and PDFs with the text redacted",
    "eval": "score detections against ground-truth labels",
    "convert": "convert your labels or PDFs to a dataset directory",
    "prepare": "convert a public dataset to a dataset directory",
    "pages": "render labeled PDFs, web pages and charts as training data",
    "train": "train a model from a config",
    "test": "evaluate a checkpoint",
    "compare": "evaluate several MMOCR detectors on the same datasets",
    "export": "export a checkpoint to an ONNX file",
    "browse": "draw a config's training crops with their target maps",
    "draw_stages": "draw every stage of a model for one image",
    "label_chars": "add model-labelled character boxes to training datasets",
    "label_words": "split the line labels of training datasets into word labels",
    "find_errors": "list a model's errors on training images, as hard examples",
}
TRAINING_PACKAGES = {"torch", "mmengine", "mmcv", "mmdet", "mmocr", "onnx"}
SIGINT_EXIT_STATUS = 130  # By shell convention, 128 plus the signal number.
SIGTERM_EXIT_STATUS = 143


class _SigtermInterrupt(KeyboardInterrupt):
    """Raised on SIGTERM. It unwinds the stack as Ctrl-C does, which deletes temporary files."""


@contextmanager
def _raise_on_sigterm() -> Iterator[None]:
    """Convert SIGTERM to `_SigtermInterrupt`, unless the host application handles the signal."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    main_pid = os.getpid()

    def handle_sigterm(signal_number: int, frame: object) -> None:
        if os.getpid() == main_pid:
            raise _SigtermInterrupt
        # A forked worker inherits this handler, but must terminate with the default action.
        signal.signal(signal_number, signal.SIG_DFL)
        signal.raise_signal(signal_number)

    signal.signal(signal.SIGTERM, handle_sigterm)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def main(argv: Sequence[str] | None = None) -> int:
    """Run `holotext` with `argv` (by default `sys.argv[1:]`), and return the exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="holotext", description="Scene text detection.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            subparser = subparsers.add_parser(name, help=summary, description=summary)
            if argv[:1] == [name]:  # Import only the selected subcommand: some take seconds.
                command = importlib.import_module(f"{__name__}.{name}")
                command.add_arguments(subparser)
        args = parser.parse_args(argv)
        with _raise_on_sigterm():
            return command.run_command(args)
    except InputError as error:
        message = str(error)
    except MemoryError as error:
        message = str(error) or "ran out of memory"
    except BrokenPipeError:  # The downstream process, such as `head`, closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt as interrupt:
        is_sigterm = isinstance(interrupt, _SigtermInterrupt)
        return SIGTERM_EXIT_STATUS if is_sigterm else SIGINT_EXIT_STATUS
    except OSError as error:
        if error.strerror is None:
            raise
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    except ModuleNotFoundError as error:
        if error.name not in TRAINING_PACKAGES:
            raise
        message = (
            f'needs {error.name}. Install it, or all training dependencies: pip install ".[train]"'
        )
    print(f"holotext {argv[0]}: {message}", file=sys.stderr)
    return 1
