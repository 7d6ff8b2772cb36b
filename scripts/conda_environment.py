"""conda_environment.py DIR: install what environment.yml lists from conda-forge, without root and without conda."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import rattler
import yaml


async def install(folder: Path) -> None:
    wanted = yaml.safe_load((Path(__file__).resolve().parents[1] / "environment.yml").read_text())
    specifications = [entry for entry in wanted["dependencies"] if isinstance(entry, str)]
    records = await rattler.solve(["conda-forge"], specifications, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=sys.stderr.isatty())


def keep_licences(folder: Path) -> None:
    """Conda leaves them in its cache, and a wheel must carry those of the libraries in it."""
    for entry in folder.glob("conda-meta/*.json"):
        package = json.loads(entry.read_text())
        licences = Path(package["extracted_package_dir"], "info/licenses")
        if licences.is_dir():
            shutil.copytree(licences, folder / "share/licenses" / package["name"], dirs_exist_ok=True)


if __name__ == "__main__":
    prefix = Path(sys.argv[1]).resolve()
    asyncio.run(install(prefix))
    keep_licences(prefix)
