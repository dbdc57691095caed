"""The results of a finished run, as dicts and DataFrames."""

from __future__ import annotations

import html
import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

# A later study may overwrite a run's tables, so a file up to this size (about a million matches) is read eagerly.
_MAX_SNAPSHOT_BYTES = 1 << 26


class Run:
    """A study's results. `print` shows its findings, and a notebook displays its report."""

    folder: Path
    """The run directory."""
    summary: dict[str, Any]
    """The content of `summary.json`, which `--json` prints."""
    breached: bool
    """Whether an expectation failed significantly, for which the command exits with status 1."""

    def __init__(self, folder: Path, summary_json: str, text: str, breached: bool) -> None:
        self.folder = folder.absolute()
        self.summary = json.loads(summary_json)
        self.breached = breached
        self._text = text
        self._report_html = self.report.read_text(encoding="utf-8")
        self._matches_source = _snapshot_file(self.folder / "matches.parquet")
        self._estimates_source = _snapshot_file(self.folder / "estimates.parquet")

    @property
    def report(self) -> Path:
        """The path of `report.html`."""
        return self.folder / "report.html"

    @cached_property
    def matches(self) -> pl.DataFrame:
        """The content of `matches.parquet`: one row per match."""
        return _read_parquet(self._matches_source)

    @cached_property
    def estimates(self) -> pl.DataFrame:
        """The content of `estimates.parquet`: one row per estimate.

        The columns are `experiment`, `scenario`, one per varied parameter, `metric`, `player`, `value`, `low`, `high`
        and `n`. `low` and `high` are null where the data cannot support an interval.
        """
        return _read_parquet(self._estimates_source)

    @property
    def metrics(self) -> pl.DataFrame:
        """One row per metric: `name`, `value`, `low` and `high` (its 95% interval, or null), and `n`."""
        return self.table("metrics")

    def table(self, key: str) -> pl.DataFrame:
        """Returns `summary[key]` as a DataFrame, such as `pairs`, `ratings`, `points`, `changes` or `findings`."""
        return extract_table(self.summary, key)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        # An iframe isolates the report's CSS from the notebook's.
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self._report_html)}"></iframe>'


def _snapshot_file(path: Path) -> bytes | Path:
    return path.read_bytes() if path.stat().st_size <= _MAX_SNAPSHOT_BYTES else path


def _read_parquet(source: bytes | Path) -> pl.DataFrame:
    import polars as pl

    return pl.read_parquet(source, glob=False)


def extract_table(result: dict[str, Any], key: str) -> pl.DataFrame:
    """Returns `result[key]` as a DataFrame. Raises `KeyError` unless it is a list or a dict."""
    table_keys = [name for name, value in result.items() if isinstance(value, list | dict)]
    if key not in table_keys:
        raise KeyError(f"unknown table {key!r}: expected one of {', '.join(table_keys)}")
    return to_data_frame(result[key])


def to_data_frame(records: list[Any] | dict[str, Any]) -> pl.DataFrame:
    """Converts a list of records, a dict of records by name, or one record. Nested keys are joined with dots."""
    import polars as pl

    if isinstance(records, list):
        rows = [record if isinstance(record, dict) else {"value": record} for record in records]
    elif all(isinstance(record, dict | None) for record in records.values()):
        rows = [{"name": name} | (record or {}) for name, record in records.items()]
    else:
        rows = [records]
    return pl.json_normalize(rows, infer_schema_length=None, strict=False)
