"""`holotext --version`."""

import pytest

from holotext_mm import __version__
from holotext_mm.cli import main


def test_version_option_prints_package_version(capsys):
    with pytest.raises(SystemExit) as exit_info:
        main(["--version"])
    assert exit_info.value.code == 0
    assert capsys.readouterr().out == f"holotext {__version__}\n"
