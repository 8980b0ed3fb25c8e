"""The options' types."""

# Written by `make references`.
import datetime
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

PathLike: TypeAlias = str | os.PathLike[str]
#: A path, a NumPy array, a dict of columns, or a pandas, Polars or Arrow table.
Data: TypeAlias = Any
Name: TypeAlias = str | int
Bound: TypeAlias = int | float | str | datetime.date | np.datetime64 | None
Rows: TypeAlias = int | str | tuple[Bound, Bound]


class ScoreOptions(TypedDict, total=False):
    """Each is the command line's option of that name."""

    edges: Data
    false_alarm_rate: float | None
    expected_values: bool
    encoding: str | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    threads: int | None


class Options(ScoreOptions, total=False):
    """Each is the command line's option of that name."""

    test: Data
    healthy: Rows | Sequence[Rows] | None
    exclude: Rows | Sequence[Rows] | None
    label: Name | None
    target: Name | Sequence[Name]
    forecast: int | None
    context: Name | Sequence[Name]
    running: str | None
    mode: Name | None
    limit: Name | Sequence[Name]
    false_cases: float | None
    bad: Data
    escape_rate: float | None
    mask: Data
    least_defect: float | None
    rpm: float | None
    fault_orders: Mapping[str, float]
    bearing: Mapping[str, float]
    sample_rate: float | None
    cycle: Name | None
    trigger: str | None
    step: Name | None
    kind: Literal["table", "series", "graph", "image", "waveform"] | None
    time: Name | None
    id: Name | None
    ignore: Name | Sequence[Name]
    plan: PathLike | Mapping[str, Any] | Sequence[Mapping[str, Any]]
    method: str | None
    params: Mapping[str, float]
    top: int | None
    judge: PathLike | None
    no_sop: bool
    no_memory: bool
    budget: float | None
    seed: int | None
    offline: bool
    weights: PathLike | None
    device: str | None
    llm: str | None
    llm_config: PathLike | None
    llm_url: str | None
    llm_model: str | None
    references: PathLike | None
    search: bool
    share_samples: bool
    allow_generated_code: bool
    llm_plans_only: bool
    llm_tokens: int | None
    prompts: PathLike | None
    llm_record: PathLike | None
    llm_replay: PathLike | None


TYPES = {
    "data": "source",
    "test": "source",
    "edges": "source",
    "task": "text",
    "healthy": "rows",
    "exclude": "rows",
    "label": "column",
    "target": "columns",
    "forecast": "count",
    "group_by": "column",
    "out": "path",
    "false_alarm_rate": "number",
    "context": "columns",
    "running": "text",
    "mode": "column",
    "limit": "columns",
    "false_cases": "number",
    "expected_values": "flag",
    "bad": "source",
    "escape_rate": "number",
    "mask": "source",
    "least_defect": "number",
    "rpm": "number",
    "fault_orders": "params",
    "bearing": "params",
    "sample_rate": "number",
    "cycle": "column",
    "trigger": "text",
    "step": "column",
    "encoding": "text",
    "date_order": "text",
    "decimal": "text",
    "kind": "text",
    "time": "column",
    "id": "column",
    "ignore": "columns",
    "plan": "plan",
    "method": "text",
    "params": "params",
    "top": "count",
    "judge": "path",
    "no_sop": "flag",
    "no_memory": "flag",
    "budget": "number",
    "seed": "count",
    "threads": "count",
    "offline": "flag",
    "weights": "path",
    "device": "text",
    "llm": "text",
    "llm_config": "path",
    "llm_url": "text",
    "llm_model": "text",
    "references": "path",
    "search": "flag",
    "share_samples": "flag",
    "allow_generated_code": "flag",
    "llm_plans_only": "flag",
    "llm_tokens": "count",
    "prompts": "path",
    "llm_record": "path",
    "llm_replay": "path",
}
