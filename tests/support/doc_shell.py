"""Run the docs' shell examples in bash. Python commands run in this process, to avoid start-up."""

import contextlib
import os
import re
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path
from unittest import mock

from holotext_mm.cli import main

ROOT = Path(__file__).parents[2]
ARGUMENT_TERMINATOR = "\37"
# Each function sends its arguments to this process, waits for the exit status and prints the
# captured output.
SHELL_FUNCTIONS = r"""
forward_command() {
  printf '%s\37' "$@" >&$REQUEST_FD; echo >&$REQUEST_FD
  read -r status <&$RESPONSE_FD; cat "$STDOUT_PATH"; return $status
}
holotext() { forward_command holotext "$@"; }
python() { forward_command "$@"; }
torchrun() { shift 2; forward_command "$@" --launcher none; }
"""
# .ci/run covers pip, tools/check.sh and tools/install_plugin.py.
INSTALL_COMMAND_PATTERN = (
    r"^(pip install|sudo apt-get|bash tools/|python tools/install_plugin)(.*\\\n)*.*\n"
)


def extract_code_blocks(page_path, language):
    """Return the fenced code blocks of `language` in a page. `page_path` is relative to ROOT."""
    text = (ROOT / page_path).read_text("utf-8")
    blocks = re.findall(rf"```{language}\n(.*?) *```", text, re.DOTALL)
    return [textwrap.dedent(block) for block in blocks]


def extract_shell_script(page_path):
    """Return the concatenated shell examples of a page, without the installation commands."""
    script = "".join(extract_code_blocks(page_path, "bash"))
    return re.sub(INSTALL_COMMAND_PATTERN, "", script, flags=re.MULTILINE)


def _run_in_process(program, *arguments):
    """Run `holotext`, `python -m MODULE` or `python SCRIPT`, and return its exit status."""
    if program == "holotext":
        return main(arguments)
    is_module = program == "-m"
    with (
        mock.patch("sys.argv", [*arguments] if is_module else [program, *arguments]),
        mock.patch("sys.path", [str(Path(program).parent), *sys.path]),
    ):
        try:
            if is_module:
                runpy.run_module(arguments[0], run_name="__main__")
            else:
                runpy.run_path(program, run_name="__main__")
        except SystemExit as system_exit:
            return system_exit.code or 0
    return 0


def run_script(script):
    """Run a bash script and return its standard output. A failing command fails the test."""
    request_read_fd, request_write_fd = os.pipe()
    response_read_fd, response_write_fd = os.pipe()
    stdout_path, log_path = Path(".stdout").absolute(), Path(".log")
    variables = dict(
        REQUEST_FD=request_write_fd, RESPONSE_FD=response_read_fd, STDOUT_PATH=stdout_path
    )
    with (
        log_path.open("w") as log_file,
        subprocess.Popen(
            ["bash", "-ec", SHELL_FUNCTIONS + script],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            pass_fds=(request_write_fd, response_read_fd),
            stdout=log_file,
        ) as shell,
        open(request_read_fd) as requests,
        open(response_write_fd, "w", buffering=1) as responses,
    ):
        os.close(request_write_fd)
        os.close(response_read_fd)
        for request in requests:
            command = request.split(ARGUMENT_TERMINATOR)[:-1]
            with stdout_path.open("w") as stdout_file, contextlib.redirect_stdout(stdout_file):
                exit_status = _run_in_process(*command)
            assert exit_status == 0, " ".join(command)
            print(exit_status, file=responses)
    assert shell.returncode == 0
    return log_path.read_text()
