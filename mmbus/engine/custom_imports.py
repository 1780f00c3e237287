"""Import the modules that a config names in ``custom_imports``, with no PYTHONPATH.

A module that lies beside the config is listed by its path in the config's ``custom_files``. So the
run's saved config, its checkpoints and a study's workers find it too. None of them holds its code.
"""

import filecmp
import importlib
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmbus.errors import MmbusError

FILES = "custom_files"


def module_names(settings: dict[str, Any]) -> list[str]:
    names = (settings.get("custom_imports") or {}).get("imports") or []
    return [names] if isinstance(names, str) else list(names)


def note_files(settings: dict[str, Any], config: Path) -> None:
    """List the modules that lie beside ``config``, or beside a config that it inherits from."""
    packages = dict.fromkeys(name.partition(".")[0] for name in module_names(settings))
    packages.pop("mmbus", None)
    if not packages:
        return
    files = {Path(file).stem: file for file in settings.get(FILES, [])}
    configs = list(_with_bases(config.resolve()))
    for package in packages:
        if found := _beside(package, configs):
            files[package] = str(found)
    if files:
        settings[FILES] = list(files.values())


def import_custom(settings: dict[str, Any]) -> None:
    """Import the modules of one config. An installed module, or PYTHONPATH, serves as well."""
    files = {Path(file).stem: Path(file) for file in settings.get(FILES, [])}
    for name in module_names(settings):
        package = name.partition(".")[0]
        file = files.get(package)
        if file and file.is_absolute() and file.exists():
            _make_importable(file)
        try:
            importlib.import_module(name)
        except (ImportError, SyntaxError) as error:
            if settings["custom_imports"].get("allow_failed_imports"):
                continue
            if isinstance(error, ModuleNotFoundError) and error.name == package:
                raise MmbusError(_missing(package, file)) from error
            raise MmbusError(f"Cannot import {name}, of custom_imports: {error}") from error


def add_imports(settings: dict[str, Any], source: dict[str, Any]) -> None:
    """Give a config the modules of ``source`` too."""
    own = module_names(settings)
    if further := [name for name in module_names(source) if name not in own]:
        imports = settings.get("custom_imports") or {}
        settings["custom_imports"] = {**imports, "imports": own + further}
    if files := [*settings.get(FILES, []), *source.get(FILES, [])]:
        settings[FILES] = list(dict.fromkeys(files))


def source_files(settings: dict[str, Any]) -> list[Path]:
    """Return the Python files of a config's ``custom_files``, with all those of a package."""
    files = []
    for path in map(Path, settings.get(FILES, [])):
        files += sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return [file for file in files if file.is_file()]


def _with_bases(config: Path) -> Iterator[Path]:
    yield config
    for name in Config._get_base_files(str(config)):
        if (base := config.parent / name).is_file():
            yield from _with_bases(base.resolve())


def _beside(package: str, configs: Sequence[Path]) -> Path | None:
    for config in configs:
        file, folder = config.parent / f"{package}.py", config.parent / package
        if file.is_file() and file not in configs:
            return file
        if folder.is_dir() and any(folder.rglob("*.py")):
            return folder
    return None


def _make_importable(path: Path) -> None:
    """Its folder is searched last, so that the other files there hide no library."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    own = path / "__init__.py" if path.is_dir() else path
    spec = importlib.util.find_spec(path.stem)
    if not own.is_file() or spec is None:
        return
    found = Path(spec.origin or path.stem)
    if not (found.is_file() and filecmp.cmp(found, own, shallow=False)):
        raise MmbusError(
            f"{path} cannot be imported, because another module is named {path.stem} too: "
            f"{spec.origin or spec.name}. Rename yours, also in custom_imports."
        )


def _missing(package: str, file: Path | None) -> str:
    if file:
        return (
            f"This model needs its own module {package}, but {file} is gone. "
            "Put it back, or add the folder that has it now to PYTHONPATH."
        )
    return (
        f"custom_imports names {package}, which was not found. Put {package}.py beside the config "
        "file. For a checkpoint, add its folder to PYTHONPATH."
    )
