"""Install the plugin into an environment that has MMOCR, keeping the installed package versions.

`pip install .` would install a second OpenCV into the directory of the first, along with NumPy 2,
which is incompatible with an older torch.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import metadata, util
from pathlib import Path


def run_pip_install(*arguments: str) -> None:
    """Run `pip install`, and exit if it fails."""
    # Without --no-warn-conflicts, pip warns about the OpenCV package that is deliberately omitted.
    command = [sys.executable, "-m", "pip", "install", "--no-warn-conflicts", *arguments]
    if subprocess.run(command).returncode:
        sys.exit("The plugin is not fully installed: see pip's message above.")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if util.find_spec("mmocr") is None:
        sys.exit('This environment has no MMOCR. To install it too: pip install ".[train]"')
    from packaging.requirements import Requirement  # A dependency of mmcv.
    from packaging.version import InvalidVersion, Version

    # ResumableTrainLoop requires this mmengine version, which also depends on an OpenCV package.
    run_pip_install("--no-deps", str(Path(__file__).resolve().parents[1]), "mmengine>=0.10.7,<1")
    specifiers = {
        requirement.name: requirement.specifier
        for requirement in map(Requirement, metadata.requires("holotext-mm") or [])
        if not requirement.name.startswith("opencv")
        and (requirement.marker is None or requirement.marker.evaluate(dict(extra="plugin")))
    }
    installed_names = {
        distribution.metadata["Name"].lower()
        for distribution in metadata.distributions()
        if distribution.metadata
    }
    constraints = []  # Pin every installed package, unless setup.py requires a newer version.
    for name in installed_names:
        with suppress(InvalidVersion, metadata.PackageNotFoundError):
            version = Version(metadata.version(name))
            if name not in specifiers or specifiers[name].contains(version, prereleases=True):
                constraints.append(f"{name}=={version}")
    with tempfile.TemporaryDirectory() as directory:
        constraints_path = Path(directory, "constraints.txt")
        constraints_path.write_text("\n".join(constraints))
        requirements = [f"{name}{specifier}" for name, specifier in specifiers.items()]
        run_pip_install("--constraint", str(constraints_path), *requirements)


if __name__ == "__main__":
    main()
