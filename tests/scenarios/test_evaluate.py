import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recloop
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.studies.engagement import EngagementSplit
from recloop.scenarios.studies.splits import ListSplit
from samples import SMALL_FLAGS, SMALL_WORLD, random_log, row, rows

ENGAGEMENT = {"evaluate.form": "engagement", "evaluate.positive_rating": 4}


def evaluate(data, arms, scenario="item-to-user", **settings):
    return recloop.evaluate(scenario, data=data, arms=arms, progress=False, **settings)


def test_the_popular_row_is_what_a_count_by_hand_gives():
    log = pd.DataFrame([(user, item) for user in range(40) for item in range(user + 1)])
    data = recloop.load(log.set_axis(["user", "item"], axis=1))
    training = ListSplit(build_scenario({"k": 40}), data, 0).training.events
    assert len(training) == 0.8 * len(data.events)
    held = len(data.events) - len(training)
    tested = len(set(data.events.users[~np.isin(data.events.pairs(), training.pairs())]))
    table = evaluate(data, ["popular"], k=40).table
    assert row(table, metric="recall").value == 1
    assert row(table, metric="precision").value == pytest.approx(held / tested / 40)
    assert list(table) == ["arm", "target", "level", "group", "metric", "value", "raw"]


@pytest.mark.parametrize("form", [{}, ENGAGEMENT])
def test_no_model_beats_chance_on_a_log_with_no_pattern(form):
    rng = np.random.default_rng(0)
    users, items = np.divmod(rng.choice(300 * 300, 15_000, replace=False), 300)
    log = pd.DataFrame({"user": users, "item": items, "rating": rng.integers(1, 6, len(users))})
    table = evaluate(log, ["random", "als", "svdpp", "xgboost", "knn"], set=form).table
    values = rows(table, metric="pr_auc" if form else "precision")["value"]
    assert len(values) == 5
    assert values.max() - values[0] < (0.03 if form else 0.015)


def test_a_split_by_time_trains_only_on_the_past(movies):
    for split, form in ((ListSplit, {}), (EngagementSplit, ENGAGEMENT)):
        training = split(build_scenario({}, form, {"evaluate.split": "time"}), movies, 0).training
        times = np.concatenate([part.times for part in (training.events, training.ignored) if part])
        assert times.max() <= np.quantile(movies.events.times, 0.8)
        assert len(times) == pytest.approx(0.8 * len(movies.events), rel=0.01)


def test_each_type_has_its_own_prediction_and_is_thresholded_to_its_own_rate(movies):
    events, liked = movies.events, movies.events.ratings >= 3
    drama = movies.items["genres"].str.contains("Drama", na=False).to_numpy()[events.items]
    typed = replace(events, types=np.where(drama, 3, 1).astype(np.uint32))
    data = replace(
        movies, events=typed[liked], ignored=events[~liked], engagement_types=("like", "../=reply")
    )
    settings = {"evaluate.form": "engagement", "models.xgboost.features": ["attributes"]}
    evaluation = evaluate(data, ["personal-average", "als", "xgboost"], set=settings, out="here")
    for target, rate in (("like", liked.mean()), ("../=reply", (liked & drama).mean())):
        predicted = rows(evaluation.table, target=target, metric="events")["value"]
        np.testing.assert_allclose(predicted / 1000, rate, atol=0.02)
    gains = rows(evaluation.table, arm="xgboost", metric="rce").set_index("target")["value"]
    assert gains["../=reply"] > 30 > gains["like"]
    assert {path.name for path in Path("here/figures").glob("*.png")} == {
        "ranks-like.png",
        "ranks-2.png",
    }


def test_raw_is_the_gini_of_the_real_held_out_engagements():
    data = recloop.load()
    split = EngagementSplit(build_scenario({}, ENGAGEMENT), data, 0)
    raw = row(evaluate(data, ["random"], set=ENGAGEMENT).table, metric="gini").raw
    assert raw == pytest.approx(recloop.metrics.gini(split.test.item_counts), abs=0.015)


def test_a_bare_log_gets_sampled_negatives_and_says_so():
    bare = random_log(0, 100, 200, 2000)[["user", "item"]]
    evaluation = evaluate(bare, ["random", "popular"], set={"evaluate.form": "engagement"})
    assert "negatives are sampled" in str(evaluation)
    assert row(evaluation.table, arm="popular", metric="rce").value > 0


def test_people_are_evaluated_on_follows_that_no_model_has_seen():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(rng.integers(200, size=(3000, 2)), columns=["user", "item"])
    table = evaluate(log, ["random", "friends-of-friends"], kind="user-to-user").table
    assert set(table["level"]) == {"creator"}
    assert np.ptp(rows(table, level="creator", metric="precision")["value"]) < 0.015


def test_each_point_of_a_grid_is_what_it_would_be_alone(movies):
    grid = {"rerankers.cp.weight": [0, 0.9], "k": [5, 10]}
    table = evaluate(movies, ["als", "als+cp"], grid=grid).table
    alone = evaluate(movies, ["als", "als+cp"], k=5).table
    point = table[(table["rerankers.cp.weight"] == 0.9) & (table["k"] == 5)]
    pd.testing.assert_frame_equal(point.drop(columns=list(grid)).reset_index(drop=True), alone)
    unweighted = table[table["rerankers.cp.weight"] == 0].groupby("arm")["value"]
    np.testing.assert_array_equal(*(values for _, values in unweighted))


def test_tuning_picks_on_the_training_data_alone(movies):
    values = [1e-3, 20, 1e6]
    tuned = evaluate(movies, ["als", "als+cp"], tune={"models.als.regularization": values})
    training = ListSplit(build_scenario({}), movies, 0).training
    inner = evaluate(training, ["als"], grid={"models.als.regularization": values}).table
    assert list(tuned.tuning["value"]) == list(rows(inner, metric="precision")["value"])
    best = values[tuned.tuning["value"].argmax()]
    assert list(tuned.tuning.query("chosen")["models.als.regularization"]) == [best]
    plain = evaluate(movies, ["als", "als+cp"], set={"models.als.regularization": best})
    pd.testing.assert_frame_equal(tuned.table, plain.table)


def test_the_folder_is_enough_to_repeat_the_study_and_is_never_overwritten(cli):
    flags = ["--arm", "als", "--tune", "models.als.factors=4,8", "--grid", "k=5,10", *SMALL_FLAGS]
    assert cli("evaluate", *flags, "--out", "first")[0] == 0
    assert cli("evaluate", "first/scenario.toml", "--out", "second")[0] == 0
    table = Path("first/table.csv").read_text()
    assert table == Path("second/table.csv").read_text()
    assert json.loads(Path("first/manifest.json").read_text())["study"] == "evaluate"
    assert cli("evaluate", *flags, "--out", "first")[0] == 0
    for command in ("evaluate", "run"):
        status, _, message = cli(command, "--arm", "popular", *SMALL_FLAGS, "--out", "first")
        assert status == 2
        assert "left as it is" in message
    assert Path("first/table.csv").read_text() == table


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--arm oracle", "oracle asks"),
        ("--arm organic", "needs an arm with a model"),
        ("--set evaluate.form=engagement", "no lists to re-rank"),
        ("--set evaluate.test_share=1e-9", "nothing to test on"),
        ("--set evaluate.tune_by=rce", "not measured on lists"),
        ("--grid audience.adoption=0,1", "evaluate does not use it"),
        ("--tune models.bpr.factors=4,8", "not an option of any arm"),
        ("--tune models.als.factros=4,8", 'Did you mean "models.als.factors"'),
        ("--tune models.als.factors=4,8 --grid models.als.factors=4,8", "both tuned and"),
        ("--arm knn --set models.knn.features=histroy", 'Did you mean "history"'),
        ("--arm mlp --set models.mlp.device=abacus", "abacus"),
        ("elahi-2021 --set evaluate.positive_rating=9", "does not divide the ratings"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(cli, flags, cause):
    status, _, message = cli("evaluate", *flags.split(), *SMALL_FLAGS)
    assert status == 2
    assert cause in message
    assert not Path("outputs").exists()


def test_a_papers_figures_are_not_shown_beside_other_data():
    evaluation = evaluate(None, None, "klimashevskaia-2022", set=SMALL_WORLD)
    assert evaluation.targets == ["held-out", "in-sample"]
    assert evaluation.published.empty
    assert "this is other data" in " ".join(str(evaluation).split())


def test_klimashevskaia_2022_reproduces(real_data):
    cells = evaluate(real_data / "ml-100k", None, "klimashevskaia-2022").published
    gaps = (cells["value"] - cells["published"]).abs()
    assert len(gaps) == 35
    assert gaps.max() < 0.05
    assert (gaps < 0.02).sum() >= 30
    lowest = cells.pivot(index="arm", columns="metric", values="value").idxmin()
    assert (lowest["upd_distance"], lowest["arp"]) == ("als+cp", "als+xq")


def test_elahi_2021_reaches_the_papers_accuracy(real_data):
    evaluation = evaluate(real_data / "ml-1m", ["xgboost", "mlp", "svdpp", "deepfm"], "elahi-2021")
    areas = rows(evaluation.published, metric="pr_auc")
    assert len(areas) == 3
    assert (areas["value"] >= areas["published"]).all()
    assert (rows(evaluation.table, metric="rce")["value"] > 0).all()


def test_seeds_give_an_interval_over_their_own_splits_on_any_number_of_jobs(movies):
    study = {"data": movies, "arms": ["popular", "als+cp"], "progress": False}
    one, two = (recloop.evaluate(**study, seeds=3, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.table, two.table, check_exact=True)
    alone = [
        row(recloop.evaluate(**study, seed=seed).table, arm="als+cp", metric="ndcg")["value"]
        for seed in range(3)
    ]
    found = row(one.table, arm="als+cp", metric="ndcg")
    ends = stats.ttest_1samp(alone, 0).confidence_interval()
    assert found[["value", "low", "high", "seeds"]].tolist() == pytest.approx(
        [np.mean(alone), *ends, 3]
    )
    assert f"±{found['high'] - found['value']:.3f}" in str(one)


def test_a_folder_of_evaluate_is_extended_and_no_run_is_repeated(movies):
    study = {"data": movies, "out": "here", "progress": False, "jobs": 1}
    recloop.evaluate(arms=["popular"], **study)
    before = {path: path.stat().st_mtime_ns for path in Path("here/runs").iterdir()}
    recloop.evaluate(arms=["popular"], seeds=2, **study)
    recloop.evaluate(arms=["als"], **study)
    assert {path: path.stat().st_mtime_ns for path in before} == before
    for table in (recloop.Evaluation.open("here").table, pd.read_csv("here/table.csv")):
        assert dict(zip(table["arm"], table["seeds"], strict=True)) == {"popular": 2, "als": 1}
    with pytest.raises(recloop.InputError, match="results of evaluate"):
        recloop.run(rounds=1, **study)


def test_evaluate_and_validate_prepare_the_data_as_run_does(movies):
    plain, resampled = (
        recloop.evaluate(
            data=movies, arms=["popular"], groups=["user.taste"], resample=number, progress=False
        ).table
        for number in (0, 1)
    )
    assert {"user.taste=niche", "user.taste=blockbuster"} <= set(plain["group"])
    slots = [row(table, metric="events")["value"] for table in (plain, resampled)]
    assert slots[1] / slots[0] == pytest.approx(0.8, abs=0.08)
    assert not recloop.validate(data=movies, resample=1).table.equals(
        recloop.validate(data=movies).table
    )


def test_a_papers_table_is_data_in_the_scenario(movies):
    paper = {
        "source": "A paper",
        "data": "its log",
        "sizes": [150, 300, 5000],
        "target": "held-out",
    }
    paper |= {"metrics": ["precision"], "rows": {"popular": [0.5]}}
    found = recloop.evaluate(
        data=movies, arms=["popular"], evaluate={"published": paper}, progress=False
    )
    assert found.published["published"].tolist() == [0.5]
    assert "[0.500]" in str(found)
    by_name = build_scenario({"evaluate": {"published": "elahi-2021"}})
    assert by_name.evaluate.published == build_scenario("elahi-2021").evaluate.published
