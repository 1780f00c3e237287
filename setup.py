"""Puts the configs and ``mmbus.pth`` into an install. All else is in pyproject.toml."""

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py


class BuildPy(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            site_packages = self.get_finalized_command("install").install_lib
        else:
            site_packages = self.build_lib
            self.copy_tree("configs", f"{site_packages}/mmbus/configs")
        # mmdet's own tools import mmcv._ext before they read a config, so Python must be able
        # to find it from the start.
        self.copy_file("mmbus/compat/mmbus.pth", f"{site_packages}/mmbus.pth")


setup(
    packages=find_namespace_packages(include=["mmbus*"], exclude=["*__pycache__"]),
    cmdclass={"build_py": BuildPy},
)
