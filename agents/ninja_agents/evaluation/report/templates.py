"""Filling in the templates of this folder."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ninja_agents.evaluation.summary import OBSERVATION_KEYWORDS
from ninja_agents.evaluation.tables import describe_error, describe_observations
from ninja_agents.plots import png_of


def render(template: str, **values: Any) -> str:
    templates = Environment(
        loader=PackageLoader("ninja_agents.evaluation.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(data_url=_data_url, describe_error=describe_error, png=png_of)
    templates.globals.update(describe_observations=describe_observations, rules_in=_rules_in)
    return templates.get_template(template).render(**values)


def _rules_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the observation, which is not the same for every agent."""
    return {name: value for name, value in settings.items() if name not in OBSERVATION_KEYWORDS}


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
