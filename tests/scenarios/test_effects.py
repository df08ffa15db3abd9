"""A setting either takes effect or is refused, whatever the command."""

from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError
from samples import quick, random_log, row

LOG = random_log(0, users=60, items=80, events=1500)
IDLE = [
    ("run", "audience.rank_decay", "1", 'choice = "rank"'),
    ("run", "catalogue.arrivals", "0.5", "catalogue.lifetime"),
    ("run", "rerankers.cp.from_round", "21", "past the last round"),
    ("run", "rerankers.cp.candidates", "5", "below k"),
    ("run", "models.bpr.factors", "8", "no arm uses bpr"),
    ("run", "rerankers.xq.weight", "0.1", "--arm als+xq"),
    ("run", "metrics.taste_gap.genres", '"item.kind"', "not in track"),
    ("run", "audience.feed", "0.9", "no feeds"),
    ("run", "data.confidence", '"linear"', "no weights"),
    ("run", "evaluate.tune.models.als.factors", "[4, 8]", "only evaluate tunes"),
    ("evaluate", "rerankers.cp.from_round", "2", "has no rounds"),
    ("evaluate", "rerankers.discount.rise_over", "20", "has no rounds"),
    ("evaluate", "evaluate.positive_rating", "4", "engagement"),
    ("validate", 'grid."audience.like_rate"', "[0.1, 0.2]", "takes no grid"),
]


@pytest.fixture(autouse=True)
def _a_log(_in_an_empty_folder):
    LOG.to_csv("log.csv", index=False)


@pytest.mark.parametrize("where", ["flag", "file"])
@pytest.mark.parametrize(("command", "key", "value", "reason"), IDLE)
def test_an_idle_setting_is_refused_before_any_work(cli, where, command, key, value, reason):
    setting = f"{key} = {value}" if where == "file" else ""
    Path("s.toml").write_text(
        f'arms = ["als+cp", "als+discount"]\ndata.source = "log.csv"\n{setting}'
    )
    flags = ["--set", f"{key}={value}".replace('"', "")] if where == "flag" else []
    status, output, messages = cli(command, "s.toml", *flags)
    assert (status, output) == (2, "")
    assert reason in messages
    assert not Path("outputs").exists()


@pytest.mark.parametrize(
    "call",
    [
        lambda: recloop.validate(data=LOG, groups=["user.taste"]),
        lambda: recloop.validate(data=LOG, set={"audience.adoption": 1}),
        lambda: recloop.evaluate(data=LOG, rounds=3),
        lambda: recloop.evaluate(data=LOG, track=["homogenisation"]),
        lambda: recloop.evaluate(data=LOG, set={"models.als.retrain_every": 0}),
        lambda: recloop.run(data=LOG, set={"evaluate.test_share": 0.5}),
        lambda: recloop.run(data=LOG, models={"als": {"warm_start": False, "warm_iterations": 3}}),
        lambda: recloop.run(data=LOG, grid={"audience.follow_rate": [0.1], "data.core": [1, 2]}),
        lambda: recloop.evaluate(data=LOG, tune={"models.als.warm_iterations": [1, 5]}),
        lambda: recloop.evaluate(
            data=LOG, evaluate={"in_sample": True, "in_sample_min_rating": {"alss": 4}}
        ),
        lambda: recloop.rerank(LOG, LOG, "cp", set={"rerankers.xquad.weight": 0.3}),
        lambda: recloop.audit(LOG, LOG, rounds=3),
        lambda: recloop.rerank(LOG, LOG, "discount", rise_over=5),
        lambda: recloop.load(LOG, set={"k": 3}),
    ],
)
def test_every_function_refuses_what_it_does_not_use(call):
    with pytest.raises(InputError, match="has no effect"):
        call()


@pytest.mark.usefixtures("_no_figures")
def test_a_file_may_serve_several_commands_and_is_told_what_was_not_used(cli):
    Path("s.toml").write_text(
        'arms = ["als", "bpr"]\nrounds = 2\nseeds = 1\ngroups = ["user.taste"]\n'
        'data.source = "log.csv"\nmodels.bpr.factors = 4'
    )
    assert (
        "Not used here, from the scenario: arms, rounds, seeds, groups"
        in cli("validate", "s.toml")[1]
    )
    assert (
        "from the scenario: models.bpr.factors"
        in cli("run", "s.toml", "--arm", "als", "--jobs", 1)[1]
    )


def test_a_setting_that_acts_at_one_point_of_the_grid_is_taken():
    grid = {"audience.choice": ["clicks", "rank"]}
    results = quick(LOG, ["popular"], rounds=1, seeds=1, grid=grid, audience={"rank_decay": 2})
    assert len(results.experiment.cells) == 4


def test_candidates_grow_with_k():
    log = random_log(0, users=40, items=1500, events=4000)
    table = recloop.evaluate(data=log, arms=["popular", "popular+xq"], k=100, progress=False).table
    plain, reranked = (
        row(table, arm=arm, metric="aplt")["value"] for arm in ("popular", "popular+xq")
    )
    assert reranked > plain + 0.1


def test_a_reranker_that_weighs_all_lists_refuses_to_get_them_one_by_one():
    lists = pd.MultiIndex.from_product([range(60), range(40)], names=["user", "item"]).to_frame()
    lists = lists.reset_index(drop=True).assign(score=lambda table: -table["item"])
    with pytest.raises(InputError, match="only one"):
        recloop.rerank(LOG, lists[lists["user"] == 0], "hybrid")
    with pytest.warns(UserWarning, match="5 of 60 users"):
        recloop.rerank(LOG, lists[lists["user"] < 5], "hybrid")
    assert len(recloop.rerank(LOG, lists[lists["user"] == 0], "cp")) == 10


@pytest.mark.parametrize("depth", [50, 400, 5000])
def test_a_deeply_nested_value_gets_a_message(cli, depth):
    value = "[" * depth + "]" * depth
    Path("s.toml").write_text(f"groups = {value}")
    for arguments in (["s.toml"], ["--set", f"groups={value}"]):
        status, _, messages = cli("run", *arguments)
        assert status == 2
        assert "nested" in messages
