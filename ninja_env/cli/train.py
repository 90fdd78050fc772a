"""``ninja-env train``"""

from __future__ import annotations

import dataclasses
import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ninja_agents import training
from ninja_agents.baselines import baselines_for
from ninja_agents.trained import GENERALIST, PRETRAINED
from ninja_agents.training import EnvFactory, RunFolder, TrainConfig
from ninja_env.cli.options import id_option, parse_series, parse_value, set_option, trust_option
from ninja_env.engine import SettingError
from ninja_env.envs import is_level_text, overlaid
from ninja_env.files import decode_text, read_limited, require_version
from ninja_env.shell import shell_command

_SIGNAL_STATUS = 128
_TOML_VERSION = 1
_MAX_TOML_BYTES = 100_000
_MAX_TOML_DEPTH = 8
_PATH_KEYS = ("level", "level_set", "init")


def _parse_number(text: Any) -> Any:
    """Read ``07`` and ``2e6`` as whole numbers. `TrainConfig` refuses what is no number."""
    try:
        return int(str(text))
    except ValueError:
        return parse_value(str(text))


def _config_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add a flag for each field of `TrainConfig` that has a help text."""
    maze = TrainConfig()
    for field in reversed(dataclasses.fields(TrainConfig)):
        if "help" in field.metadata:
            default = getattr(maze, field.name)
            is_number = field.metadata["low"] is not None
            option = click.option(
                "--" + field.name.replace("_", "-"),
                type=_parse_number if is_number else str,
                metavar="N" if is_number else None,
                default=",".join(map(str, default)) if isinstance(default, tuple) else default,
                show_default=default is not None,
                help=field.metadata["help"],
            )
            function = option(function)
    return function


@click.command("train")
@id_option(EnvFactory.find)
@set_option
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The run's folder.  [default: a new one in runs/]",
)
@click.option("--resume", is_flag=True, help="Go on from the last checkpoint in --out.")
@click.option("--overwrite", is_flag=True, help="Replace the run that is in --out.")
@trust_option
@click.option(
    "--config",
    "config_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A TOML file with env, a table [settings], or any option from --steps on. Flags "
    "override it.",
)
@click.option(
    "--seeds", metavar="SEEDS", help="Train a run for each seed, such as 0:3, into DIR/seed-N."
)
@click.option(
    "--workers",
    type=int,
    metavar="N",
    help="Runs at once, with --seeds.  [default: as many as there are cores for]",
)
@click.option("--ray", "ray_address", metavar="ADDRESS", help="Train --seeds on this Ray cluster.")
@_config_options
@click.option(
    "--curriculum",
    multiple=True,
    metavar="KEY=VALUES",
    help="Step a keyword through values, such as size=7,11,15. Several keywords step together.",
)
@click.option(
    "--validate-on",
    multiple=True,
    metavar="KEY=VALUES",
    help="Also validate at each value of a keyword, as in size=21,31 or level_set=FOLDER. Each "
    "gets a curve, and their mean chooses the best weights.",
)
@click.pass_context
def command(
    context: click.Context,
    /,
    out: Path | None,
    resume: bool,
    overwrite: bool,
    trust: bool,
    config_file: Path | None,
    seeds: str | None,
    workers: int | None,
    ray_address: str | None,
    **flags: Any,
) -> None:
    """Train PPO. DIR/policy.safetensors gets the final weights, and DIR/model.zip the SB3 model.

    The defaults below are those of Maze. Each id has its own.
    """
    if seeds is None and training.follows_torchrun():
        return
    given = {
        name: value
        for name, value in flags.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    values = _merged(read_toml(config_file, trust) if config_file else {}, given)
    if resume and (out is None or overwrite):
        raise SettingError("--resume needs the run's folder as --out, and no --overwrite.")
    if seeds is None and (workers is not None or ray_address is not None):
        raise SettingError("--workers and --ray spread several runs: add --seeds, such as 0:3.")
    if seeds is not None and "seed" in given:
        raise SettingError("--seed and --seeds both name the training seed: drop one.")

    listed: Sequence[int] = ()
    if seeds is not None:
        from ninja_agents.evaluation import checked_seeds

        listed = checked_seeds(seeds)
    if resume and out is not None:
        first = training.seed_folder(out, listed[0]) if listed else RunFolder(out)
        begun = [*training.begun_seeds(out, listed).values()] if listed else []
        shortest = min((x.read_config(trust) for x in begun or [first]), key=lambda run: run.steps)
        config = shortest.resumed_with(values)
    else:
        config = TrainConfig.from_mapping(values, trust)
    out = out or RunFolder.next_unused(config).path
    again = ["ninja-env", "train", "--resume", "--out", str(out), *["--trust"] * trust]
    try:
        if seeds is not None:
            again += ["--seeds", seeds]
            how = {"workers": workers, "ray_address": ray_address, "resume": resume, "trust": trust}
            folders = training.train_seeds(config, listed, out, overwrite=overwrite, **how)  # type: ignore[arg-type]
        elif resume:
            folders = [training.resume(out, trust=trust, **values)]
        else:
            folders = [training.train(config, out, overwrite=overwrite, trust=trust)]
    except training.TrainingStopped as stop:
        click.echo(f"Stopped at {stop.steps:,} steps. To go on: {shell_command(again)}", err=True)
        context.exit(_SIGNAL_STATUS + stop.signal_number)
    except KeyboardInterrupt:
        click.echo(f"To go on from the last checkpoint: {shell_command(again)}", err=True)
        raise
    presets = [EnvFactory.find(each).preset for each in config.ids]
    rival = "planner" if all("planner" in baselines_for(each) for each in presets) else "random"
    words = ["ninja-env", "evaluate", *(str(folder.path) for folder in folders), rival]
    words += ["--suite", ",".join(config.suite)] if config.suite else []
    click.echo(f"Done. To compare: {shell_command(words)}")


def _merged(from_file: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    flags = dict(flags)
    if "env_id" in flags:
        flags["env"] = flags.pop("env_id")
    if "hidden" in flags:
        flags["hidden"] = [*map(_parse_number, flags["hidden"].split(","))]
    if "curriculum" in flags:
        flags["curriculum"] = parse_series("--curriculum", flags["curriculum"])
    if "validate_on" in flags:
        series = (parse_series("--validate-on", (each,)) for each in flags["validate_on"])
        flags["validate_on"] = [{key: x} for each in series for key in each for x in each[key]]
    return dict(overlaid(from_file, flags))


def read_toml(path: Path, trust: bool = False) -> dict[str, Any]:
    """Read the options in a TOML file, and check that they make a valid configuration."""
    fix = "give a TOML file with a line such as steps = 1000000"
    text = decode_text(read_limited(path, _MAX_TOML_BYTES, "a TOML configuration", fix), path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingError(f"{path} is not valid TOML: {error}.") from None
    table = _as_meant(table, path)
    require_version(table.pop("version", _TOML_VERSION), _TOML_VERSION, path)
    if not table:
        raise SettingError(f"{path} sets nothing: add a line such as steps = 1000000.")
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name in values:
            raise SettingError(f"{path} sets {name} twice: keep one.")
        values[name] = value
    try:
        TrainConfig.from_mapping(values, trust)
    except SettingError as error:
        # A game may have a keyword with an option's name, so the refusal itself must stay.
        inner = {*re.findall(r"^[ \t]*+([\w-]++) *=", text, re.MULTILINE)} - table.keys()
        advice = "".join(
            f" If you mean the option {key}, move its line above the first [table]."
            for key in sorted(inner)
            if key.replace("-", "_") in TrainConfig.__dataclass_fields__
            and re.search(rf"'{key}'|\b{key}=", str(error))
        )
        raise SettingError(f"{path}: {error}{advice}") from None
    return values


def _as_meant(value: Any, file: Path, keys: tuple[str, ...] = ()) -> Any:
    """Read a value, and all within it, as its writer meant it. ``keys`` lead to it."""
    if len(keys) > _MAX_TOML_DEPTH:
        raise SettingError(
            f"{file} nests {keys[0]} more than {_MAX_TOML_DEPTH} deep: no option needs that, so "
            "remove it."
        )
    if isinstance(value, dict):
        return {key: _as_meant(each, file, (*keys, key)) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_meant(each, file, (*keys, keys[-1])) for each in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)  # TOML reads 2e6 as a float, but it is a natural way to write a count.
    if value == "none":
        return None  # TOML has no null.
    if (
        isinstance(value, str)
        and keys[-1] in _PATH_KEYS
        and value not in ("", PRETRAINED, GENERALIST)
    ):
        is_row = keys.count(keys[-1]) > 1 + (keys[-1] == "level_set") + (keys[0] == "curriculum")
        return value if is_row or is_level_text(value) else str(file.parent / value)
    return value
