import inspect
import json
import typing
from pathlib import Path

import numpy as np
import pytest
import tiltyard
from tiltyard import _native

SMALL_STUDY = {"set": {"days": 4, "planets": 16}, "matches": 80, "seed": 3}
SMALL_STUDY_ARGUMENTS = ["--set", "days=4", "--set", "planets=16", "--matches", "80", "--seed", "3"]


@pytest.mark.parametrize(
    ("command_line", "arguments", "options"),
    [
        ("tournament nearest r=random:send_chance=0.5", [{"nearest": "nearest", "r": "random:send_chance=0.5"}], {}),
        ("duel rusher nearest --elo1 50", ["rusher", "nearest"], {"elo1": 50}),
        ("sweep size_factor=0..1:3 homes=1,2", [{"size_factor": "0..1:3", "homes": np.array([1, 2])}], {}),
        ("sweep stake_noise=true,false --player rusher", [{"stake_noise": [True, False]}], {"player": "rusher"}),
        ("compare size_factor=0.7", [{"size_factor": np.float64(0.7)}], {}),
        ("compare size_factor=0.7 --to live", ["size_factor=0.7"], {"to": "live"}),
        ("tune size_factor=0..1 --target draws=0", ["size_factor=0..1"], {"target": {"draws": 0}}),
        ("sensitivity size_factor=0..1 homes=1..3", ["size_factor=0..1", "homes=1..3"], {}),
        ("exploit rusher turtle --only rusher", [["rusher", "turtle"]], {"only": ["rusher"]}),
        ("balance", [], {}),
    ],
)
def test_study_result_equals_command_result(run_json, command_line, arguments, options):
    run = getattr(tiltyard, command_line.split()[0])(*arguments, **options, **SMALL_STUDY)
    expected = run_json(*command_line.split(), *SMALL_STUDY_ARGUMENTS)
    assert (run.summary["digest"], run.summary["metrics"]) == (expected["digest"], expected["metrics"])
    assert run.matches.height == run.summary["matches"]
    for key, value in run.summary.items():
        if isinstance(value, list | dict):
            assert run.table(key).height in (len(value), 1)
    assert run.metrics["name"].to_list() == [*expected["metrics"]]


def test_every_schema_key_is_a_typed_argument():
    for study in json.loads(_native.get_experiment_schema())["oneOf"]:
        function = getattr(tiltyard, study["title"])
        (options,) = typing.get_args(typing.get_type_hints(function)["options"])
        accepted_keys = {*inspect.signature(function).parameters, *options.__annotations__}
        assert study["properties"].keys() - {"study", "$schema"} <= accepted_keys, study["title"]


def test_run_is_reproduced_from_its_experiment_file_and_reopened_from_its_directory():
    first = tiltyard.tournament(["nearest", "random"], out=Path("first"), **SMALL_STUDY)
    assert tiltyard.run("first/experiment.toml").summary["digest"] == first.summary["digest"]
    assert tiltyard.run("first/experiment.toml", seed=4).summary["digest"] != first.summary["digest"]
    assert tiltyard.report("first").summary == first.summary


def test_replay_reproduces_stored_scores():
    run = tiltyard.match(["rusher", "turtle"], seed=2)
    assert [seat["score"] for seat in tiltyard.replay(run.folder)["seats"]] == [
        *run.matches["score_0", "score_1"].row(0)
    ]


def test_breached_is_true_only_if_an_expectation_fails():
    def is_breached(**band):
        return tiltyard.tournament(
            ["idle", "nearest"], expect=[{"metric": "score.idle", **band}], **SMALL_STUDY
        ).breached

    assert (is_breached(low=0.9), is_breached(high=0.9)) == (True, False)


def test_html_representation_escapes_labels():
    run = tiltyard.tournament({'"><b>': "nearest", "other": "random"}, **SMALL_STUDY)
    html = run._repr_html_()
    assert html.count("<") == 2
    assert run.summary["digest"] in html
    assert "report.html" in repr(run)


@pytest.mark.parametrize(
    ("command_line", "call"),
    [
        ("tournament neerest random", lambda: tiltyard.tournament(["neerest", "random"])),
        ("balance --set days=0", lambda: tiltyard.balance(set={"days": 0})),
        ("sweep days=9..3", lambda: tiltyard.sweep("days=9..3")),
        ("report nowhere", lambda: tiltyard.report("nowhere")),
    ],
)
def test_input_error_message_equals_command_message(run_command, command_line, call):
    with pytest.raises(tiltyard.InputError) as raised:
        call()
    process = run_command(*command_line.split())
    assert (process.returncode, process.stderr.strip()) == (2, f"error: {raised.value}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maches": 10}, "Did you mean `matches`"),
        ({"matches": -1}, "`matches`"),
        ({"set": {"days": float("nan")}}, "finite"),
        ({"set": {"days": object()}}, "cannot serialize"),
        ({"players": [3]}, "invalid player 3"),
        ({"players": ["idle"], "player": ["idle", "idle"]}, "duplicate argument `players`"),
    ],
)
def test_invalid_argument_raises_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        tiltyard.balance(**options)
