"""The configs and the model that ship with mmbus."""

from pathlib import Path

from mmbus.errors import MmbusError

_PACKAGE = Path(__file__).parent
# A wheel holds the configs inside the package, and a checkout beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
WEIGHTS = _PACKAGE / "weights"
SHIPPED = "mmbus://lesionnet"


def shipped_configs() -> dict[str, Path]:
    """Return the shipped configs by name."""
    paths = sorted(CONFIGS.glob("*.py")) + sorted(CONFIGS.glob("[!_]*/*.py"))
    return {path.stem: path for path in paths}


def config_path(name: str | Path) -> str:
    """Return the path of a config, given as a file or as the name of a shipped one."""
    if Path(name).is_file():
        return str(name)
    shipped = shipped_configs()
    if path := shipped.get(str(name).removesuffix(".py")):
        return str(path)
    raise MmbusError(f"There is no config {name}. Give a file, or one of: {', '.join(shipped)}")
