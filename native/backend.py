"""The build backend: setuptools, which also asks pip for Zig when a wheel needs a compiler."""

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

from compilers import ZIG, needs_zig, zig_has_wheel


def get_requires_for_build_wheel(config_settings: dict[str, str] | None = None) -> list[str]:
    return build_meta.get_requires_for_build_wheel(config_settings) + [ZIG] * (
        zig_has_wheel() and needs_zig()
    )
