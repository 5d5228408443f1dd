"""Where `pip install` gets each part of CUDA: from the toolkit, or from NVIDIA's wheels."""

import os
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from setup import gpus, toolkit
from setup.checkout import Checkout
from setup.process import SetupError, Version

_CUBLAS = "nvidia-cublas>=13,<14"
# Where pip puts NVIDIA's wheels, under any Python that may install this.
_PACKAGES = [
    f"python3.{minor}/{kind}-packages" for minor in range(11, 17) for kind in ("site", "dist")
]


@dataclass
class Parts:
    nvcc: Path | None
    to_build: list[str] = field(default_factory=list)
    to_run: list[str] = field(default_factory=list)
    extras: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def folders(self) -> set[str]:
        """Those of the wheels in site-packages, which hold libraries for run time."""
        return {inside for _, inside in self.extras.values()}

    def add(self, extra: toolkit.Extra, release: Version) -> None:
        if self.nvcc:
            self.to_build.append(extra.pin(release))
        self.to_run.append(extra.to_run(release))
        self.extras[extra.key] = extra.wheels[release[0]]

    def cmake_settings(self) -> dict[str, str]:
        """Call it once `to_build` is installed."""
        nvcc = self.nvcc or _downloaded_nvcc()
        libraries = ";".join(
            f"{packages}/{folder}/lib" for folder in sorted(self.folders) for packages in _PACKAGES
        )
        settings = {"CMAKE_CUDA_COMPILER": str(nvcc), "CUDACOST_WHEEL_LIBRARIES": libraries}
        for key, place in self.extras.items():
            if root := _installed(*place):
                settings[f"CUDACOST_{key.upper()}_ROOT"] = str(root)
        return settings


def choose() -> Parts:
    """Prefer a toolkit, and refuse a driver that could not run what is built."""
    present = gpus.present()
    # Not a checkout's own download, which the installation would outlive.
    nvcc = toolkit.find(Checkout(Path(os.devnull)), present)
    release = toolkit.version_of(nvcc)[:2] if nvcc else toolkit.WHEELS_RELEASE
    if release >= (13,):
        toolkit.require_cuda_13(present)
    parts = Parts(nvcc) if nvcc else Parts(None, [*toolkit.WHEELS], [_CUBLAS])
    for extra in toolkit.EXTRAS:
        if release[0] in extra.wheels and not (nvcc and extra.is_beside(nvcc)):
            parts.add(extra, release)
    return parts


def _downloaded_nvcc() -> Path:
    if (root := _installed("nvidia-cuda-nvcc", toolkit.WHEEL_ROOT)) is None:
        raise SetupError(
            "There is no CUDA toolkit, and NVIDIA's compiler was not installed for the build. "
            "Leave out --no-build-isolation, or put nvcc on PATH."
        )
    return toolkit.nvcc_of_wheels(root)


def _installed(wheel: str, inside: str) -> Path | None:
    try:
        return Path(str(metadata.distribution(wheel).locate_file(inside)))
    except metadata.PackageNotFoundError:
        return None
