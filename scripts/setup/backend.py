"""pip's build backend: scikit-build-core, with whatever the machine lacks of CUDA."""

import runpy
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from setup import build, cuda_parts, release, toolkit
from setup.process import SetupError

Settings = dict[str, str | list[str]]

_PYTHON_ONLY = "cmake.define.CUDACOST_PYTHON_ONLY"
_to_run: list[str] = []
_commands: dict[str, str] = {}


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    if release.BUILDS in (config_settings or {}):
        return []
    with _refusing():
        parts = _parts(config_settings)
    settings = {**(config_settings or {}), **({} if parts else {"wheel.cmake": "false"})}
    return [*_hook("get_requires_for_build_wheel")(settings), *(parts.to_build if parts else [])]


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = _completed(config_settings)
    return str(_hook("build_wheel")(wheel_directory, settings, metadata_directory))


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings | None = None
) -> str:
    settings = _completed(config_settings)
    return str(_hook("prepare_metadata_for_build_wheel")(metadata_directory, settings))


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = _completed(config_settings)
    return str(_hook("build_editable")(wheel_directory, settings, metadata_directory))


get_requires_for_build_editable = get_requires_for_build_wheel


def build_sdist(sdist_directory: str, config_settings: Settings | None = None) -> str:
    return str(_hook("build_sdist")(sdist_directory, config_settings))


def dynamic_metadata(_settings: Mapping[str, Any], _project: Mapping[str, Any]) -> dict[str, Any]:
    """scikit-build-core calls this from within the hooks above."""
    version = runpy.run_path("scripts/cudacost/model/version.py")["__version__"]
    return {"version": version, "dependencies": _to_run, "scripts": _commands}


def dynamic_wheel(_settings: Mapping[str, Any]) -> dict[str, bool]:
    return {"dependencies": True, "scripts": True}


def _parts(settings: Settings | None) -> cuda_parts.Parts | None:
    """Give None for an installation that only reads results."""
    is_asked = str((settings or {}).get(_PYTHON_ONLY)).upper() in {"ON", "1", "TRUE", "YES"}
    if is_asked or sys.platform != "linux":
        return None
    build.require_compiler()
    return cuda_parts.choose()


def _completed(settings: Settings | None) -> Settings:
    if settings and release.BUILDS in settings:
        return _bundling(Path(str(settings[release.BUILDS])))
    with _refusing():
        if (parts := _parts(settings)) is None:
            return {**(settings or {}), "wheel.cmake": "false", "wheel.platlib": "false"}
        defined = {f"cmake.define.{key}": text for key, text in parts.cmake_settings().items()}
    _to_run[:] = parts.to_run
    return {**defined, **(settings or {})}


def _bundling(builds: Path) -> Settings:
    """For scripts/wheel, which has compiled and installed everything already."""
    _to_run[:] = map(toolkit.SANITIZER.to_run, release.TOOLKITS)
    _commands["cudacost-bench"] = "cudacost.running.installation:run_bench"
    (version, *_) = builds.glob("*/lib/cmake/cudacost/cudacostConfigVersion.cmake")
    package = "${SKBUILD_DATA_DIR}/lib/cmake/cudacost"
    places = {
        builds: "cudacost/builds",
        version: f"{package}/{version.name}",
        "cmake/FindNvcc.cmake": f"{package}/FindNvcc.cmake",
        "cmake/ChooseBuild.cmake": f"{package}/cudacostConfig.cmake",
    }
    return {
        "wheel.cmake": "false",
        "wheel.platlib": "true",
        **{f"wheel.force-include.{source}": place for source, place in places.items()},
    }


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        sys.exit(
            f"cudacost: {error}\nTo install a cudacost that only reads results, "
            f"add --config-settings={_PYTHON_ONLY}=ON"
        )


def _hook(name: str) -> Callable[..., Any]:
    from scikit_build_core import build as hooks  # noqa: PLC0415

    hook: Callable[..., Any] = getattr(hooks, name)
    return hook
