"""The Parquet files of a run, as read by polars, pandas and DuckDB."""

import duckdb
import pandas as pd
import polars as pl
import pytest
import tiltyard
from polars.testing import assert_frame_equal

SMALL_STUDY = {"set": {"days": 4, "planets": 16}, "players": ["rusher", "turtle"], "matches": 120}


@pytest.mark.parametrize("table_name", ["matches", "estimates"])
def test_polars_pandas_and_duckdb_read_and_filter_the_same_rows(table_name):
    run = tiltyard.sweep("size_factor=0,0.5,1", **SMALL_STUDY)
    table = getattr(run, table_name)
    path = run.folder / f"{table_name}.parquet"
    assert_frame_equal(duckdb.read_parquet(str(path)).pl(), table)
    assert_frame_equal(pl.from_pandas(pd.read_parquet(path)), table, check_dtypes=False)
    label_column = "player_0" if table_name == "matches" else "player"
    for pandas_filter, predicate in [
        (("size_factor", ">", 0.5), pl.col("size_factor") > 0.5),
        ((label_column, "==", "rusher"), pl.col(label_column) == "rusher"),
    ]:
        expected = table.filter(predicate)
        assert 0 < expected.height < table.height
        assert_frame_equal(pl.from_pandas(pd.read_parquet(path, filters=[pandas_filter])), expected, check_dtypes=False)


def test_estimates_equal_the_points_in_the_summary():
    run = tiltyard.sweep("size_factor=0,0.5,1", **SMALL_STUDY)
    key_columns = ["experiment", "scenario", "size_factor", "metric", "player"]
    assert run.estimates.columns == [*key_columns, "value", "low", "high", "n"]
    scores = run.estimates.filter(experiment="sweep", metric="score", player="rusher")
    assert scores["size_factor"].to_list() == [0, 0.5, 1]
    expected = [point["metrics"]["score.rusher"] for point in run.summary["points"]]
    assert scores["value", "low", "high", "n"].to_dicts() == expected


def test_estimate_without_interval_has_null_bounds():
    run = tiltyard.tournament(arena=lambda _, seed, __: {"scores": [1, 0], "metrics": {"gold": seed % 100}}, matches=4)
    for row in (run.estimates.filter(metric="gold"), run.metrics.filter(name="gold")):
        assert row["value"].item() >= 0
        assert row["low", "high"].row(0) == (None, None)


def test_run_directory_without_estimates_file_gives_estimates():
    run = tiltyard.tournament(**SMALL_STUDY)
    (run.folder / "estimates.parquet").unlink()
    score = tiltyard.report(run.folder).estimates.filter(metric="score", player="rusher")
    assert run.summary["metrics"]["score.rusher"] in score["value", "low", "high", "n"].to_dicts()


def test_tables_are_unchanged_when_a_later_run_extends_the_directory():
    short, long = (tiltyard.tournament(["nearest", "random"], matches=count) for count in (20, 40))
    assert short.folder == long.folder
    assert (short.matches.height, long.matches.height) == (20, 40)
    assert 2 * short.estimates["n"].max() == long.estimates["n"].max()
