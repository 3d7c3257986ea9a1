"""Builds the C library with CMake and puts it in the wheel. pyproject.toml has the rest."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from wheel.bdist_wheel import bdist_wheel

ROOT = Path(__file__).resolve().parent


class BuildLibrary(build_ext):  # type: ignore[misc]
    def get_ext_filename(self, fullname: str) -> str:
        return fullname.replace(".", "/") + ".so"

    def build_extension(self, extension: Extension) -> None:
        folder = Path(self.build_temp)
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DWAVESMITH_SELF_CONTAINED=ON"], check=True)
        jobs = str(os.cpu_count() or 1)
        subprocess.run(["cmake", "--build", folder, "--parallel", jobs, "--target", "wavesmith-shared"], check=True)
        library = Path(self.get_ext_fullpath(extension.name))
        library.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / "libwavesmith.so", library)
        subprocess.run(["strip", library], check=True)


class WheelForAnyPython(bdist_wheel):  # type: ignore[misc]
    """The library is loaded through ctypes, so it depends on the platform alone."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.findall(r"project\(wavesmith VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("wavesmith.libwavesmith", sources=[])],
    cmdclass={"build_ext": BuildLibrary, "bdist_wheel": WheelForAnyPython},
)
