"""Reading a trained agent from a run folder or a file, and building it as its record says."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym

from ninja_agents.agent import Agent, each_env
from ninja_agents.extras import require_extra
from ninja_agents.trained.network import OWN
from ninja_agents.trained.numpy_agent import NumpyAgent
from ninja_agents.trained.record import (
    NO_STATISTICS,
    OBSERVATION_ATTRIBUTE,
    ZIPPED_RECORD,
    RunRecord,
    damaged_model,
    find_wrappers,
)
from ninja_agents.trained.weights import LAST_WEIGHTS, MAX_WEIGHTS_BYTES, Weights
from ninja_agents.trained.wrappers import (
    Env,
    WrappedAgent,
    Wrapper,
    has_wrappers,
    record_wrappings,
    restore_statistics,
    wrapped,
)
from ninja_agents.trust import Trust
from ninja_env import SettingError
from ninja_env.envs import PRESETS
from ninja_env.files import fingerprint_of, read_limited


@dataclass(frozen=True)
class TrainedModel:
    """The contents of a weights file or of an SB3 ``.zip``. Reading them has run no code.

    Attributes:
        record: That of its run, unless it is a model that `train` did not write.
        statistics: What ``VecNormalize.save`` wrote. It is empty if the user says that none are
            needed, and ``None`` if the user has not said.
    """

    trust: Trust
    record: RunRecord | None
    fingerprint: str
    weights: Weights | None = field(default=None, repr=False)
    archive: bytes = field(default=b"", repr=False)
    statistics: bytes | None = field(default=None, repr=False)

    @classmethod
    def read(cls, path: Path, trust: bool, statistics: str | None = None) -> TrainedModel:
        """Read the last weights of a run folder, a weights file or a ``.zip``."""
        if path.is_dir() and not (path / LAST_WEIGHTS).exists():
            runs = sorted(str(run.parent) for run in path.glob(f"*/{LAST_WEIGHTS}"))
            fix = f"name a run in it, such as {runs[0]}" if runs else "give a run's folder"
            if len(runs) > 1 and all(Path(run).match("seed-*") for run in runs):
                fix = f"give evaluate all its runs as {path / 'seed-*'}, or {fix}"
            raise SettingError(f"{path} has no {LAST_WEIGHTS}: {fix}.")
        file = path / LAST_WEIGHTS if path.is_dir() else path
        if file.suffix.lower() != ".zip":
            weights = Weights.load(file)
            digest = fingerprint_of(file.read_bytes())
            return cls(Trust(file, trust), weights.record, digest, weights)
        require_extra("train")
        raw = read_limited(file, MAX_WEIGHTS_BYTES, "a Stable-Baselines3 model")
        numbers = None if statistics is None else b""
        if statistics not in (None, NO_STATISTICS):
            found = beside if (beside := file.parent / statistics).exists() else statistics
            numbers = read_limited(found, MAX_WEIGHTS_BYTES, "what VecNormalize.save wrote")
        digest = fingerprint_of(raw, numbers or b"")
        return cls(Trust(file, trust), _zipped_record(file, raw), digest, None, raw, numbers)

    @property
    def modules(self) -> set[str]:
        """The top-level modules of its network and of the wrappers that play needs."""
        if self.record is None:
            return set()
        wrappers = (each.call for each in self.record.needed_wrappers)
        calls = filter(None, (self.record.own_code.features_extractor, *wrappers))
        return {module for call in calls for module in call.modules}

    @property
    def runs_code(self) -> bool:
        """Whether opening or playing it may run code of a user's."""
        ids = self.record.ids if self.record else [""]
        is_known = all(each.rpartition(":")[2] in PRESETS for each in ids)
        return bool(self.archive or not is_known or self.modules)

    def read_weights(self) -> Weights:
        """Return the weights of a run of ours."""
        if self.weights is not None:
            return self.weights
        from ninja_agents.trained.zipped import weights_in

        return weights_in(self)

    def extractor(self) -> Any:
        """Return the features extractor of a user's own network, or ``None``."""
        call = self.record and self.record.own_code.features_extractor
        try:
            return call.found(self.trust) if call else None
        except SettingError as error:
            fix = "Or give the run's model.zip, which holds its network, with --trust (trust=True)."
            raise SettingError(f"{error} {fix}") from None

    def opened(self, env_id: str) -> dict[str, Any]:
        """Return the ``factory`` and the ``observation`` of its `AgentSpec`."""
        record = self.record
        build: Callable[[Any], Agent]
        if self.weights is not None:
            observation = self.weights.record.network.observation
            build = partial(_from_weights, self.trust.file, self.weights, self.extractor())
        else:
            from ninja_agents.trained.zipped import open_model

            build, observation = open_model(self, env_id)
        if record is None:
            return {"factory": build, "observation": observation}
        self.trust.import_id(*record.network.layout.spaces_of)
        with suppress(SettingError):  # The user has stated an id, so its own need not be there.
            self.trust.import_id(record.id)
        if record.needed_wrappers:
            wrappers: list[Wrapper] | SettingError
            try:
                wrappers = find_wrappers(record.needed_wrappers, self.trust)
            except SettingError as error:  # This matters only if the env lacks the wrappers.
                wrappers = error
            build = partial(_with_wrappers, build, self.trust.file, record, wrappers)
        return {"factory": build, "observation": observation}


def _zipped_record(file: Path, raw: bytes) -> RunRecord | None:
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            names, size = archive.namelist(), sum(each.file_size for each in archive.infolist())
            if "data" not in names and any(each.endswith(".py") for each in names):
                raise SettingError(
                    f"{file} is an archive of Python files, and not a Stable-Baselines3 model: "
                    "unpack it, and give the agent's .py file."
                )
            if size > 4 * MAX_WEIGHTS_BYTES:
                raise SettingError(f"{file} unpacks to {size:,} bytes, which is too large a model.")
            if ZIPPED_RECORD in names:
                return RunRecord.from_json(archive.read(ZIPPED_RECORD), file)
            data = json.loads(archive.read("data"))
    except SettingError:
        raise
    except Exception as error:  # Each way of compressing has errors of its own.
        raise damaged_model(file, error) from error
    # Before version 3, the record was only in the weights beside the model.
    if OBSERVATION_ATTRIBUTE in data and file.name == "model.zip":
        with suppress(SettingError):
            record = Weights.load(file.with_name(LAST_WEIGHTS)).record
            return record if record.config.get("seed") == data.get("seed") else None
    return None


def _require_fit(file: Path, record: RunRecord, env: Any) -> None:
    network = record.network
    obs_mode, layout = each_env(env, "obs_mode")[0], each_env(env, "layout")[0]
    differences = layout.differences(network.layout)
    if differences and layout.spaces_of != network.layout.spaces_of:
        differences = f"spaces_of={list(network.layout.spaces_of) or None}"
    if layout.hide != network.layout.hide:
        differences = f"hide={list(network.layout.hide)} instead of {list(layout.hide)}"
    if obs_mode != network.obs_mode:
        differences = f"obs_mode {network.obs_mode} instead of {obs_mode}"
    if differences:
        raise SettingError(
            f"{file} does not fit this {each_env(env, 'preset')[0].id}. It was trained on "
            f"{record.id} with {differences}: use an env with those{record.advice_for(env)}."
        )


def _from_weights(file: Path, weights: Weights, extractor: Any, env: Any) -> Agent:
    _require_fit(file, weights.record, env)
    network = weights.record.network
    if needs_torch := network.sees_pixels or network.kind == OWN:
        require_extra("train")
        from ninja_agents.trained.torch_agent import TorchAgent
    try:
        if needs_torch:
            return TorchAgent.from_weights(env, weights, extractor)
        return NumpyAgent(env, weights)
    except SettingError as error:
        raise SettingError(
            f"{file} is damaged, or its code has changed ({error}): restore it."
        ) from None


def _with_wrappers(
    build: Callable[[Any], Agent],
    file: Path,
    record: RunRecord,
    wrappers: list[Wrapper] | SettingError,
    env: Any,
) -> Agent:
    _require_fit(file, record, env)
    wrappings, statistics = record.needed_wrappers, record.statistics
    if has_wrappers(env, wrappings):
        if isinstance(env, gym.Env):
            restore_statistics(env, statistics)
        elif any(not path.startswith("FrameStackObservation ") for path in statistics):
            raise SettingError("This run's wrappers need its statistics: pass a single env.")
        return build(env)
    if isinstance(wrappers, SettingError):
        raise wrappers
    if not isinstance(env, gym.Env):
        raise SettingError("This agent was trained with wrappers: pass a single env.")

    def wrap(inner: Env) -> Env:
        restore_statistics(outer := wrapped(inner, wrappers), statistics)
        return outer

    # A function is recorded only by its name, and may make something else by now.
    made = {x.call.outline for x in record_wrappings(partial(wrapped, env, wrappers))[1]}
    for call in (call for each in wrappings for call in each.layers):
        if call.outline not in made and call.short_name != "TimeLimit":
            raise SettingError(f"The run was trained with {call}, which has changed: restore it.")
    return WrappedAgent(env, wrap, build, record.settings.get("rewards") or {})
