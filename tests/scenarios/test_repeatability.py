import pandas as pd
import pytest

from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.load import load_data
from recloop.scenarios.runner.plan import make_plan
from recloop.scenarios.runner.workers import run_task
from recloop.scenarios.studies.run import LOOP
from samples import quick, rows, shared_fit

ARMS = ["random", "als+cp", "bpr"]


@pytest.fixture(scope="module")
def log(movies):
    return movies.to_frame()


@pytest.fixture(scope="module")
def expected(log):
    return quick(log, ARMS).metrics


def assert_identical(found, expected):
    pd.testing.assert_frame_equal(found.reset_index(drop=True), expected, check_exact=True)


def test_two_jobs_give_the_numbers_of_one(log, expected):
    assert_identical(quick(log, ARMS, jobs=2).metrics, expected)


def test_shuffling_the_log_changes_nothing(log, expected):
    assert_identical(quick(log.sample(frac=1, random_state=0), ARMS).metrics, expected)


def test_adding_an_arm_or_a_seed_changes_no_other_run(log, expected):
    more = quick(log, ["als", *ARMS], seeds=3).metrics
    assert_identical(more[(more["arm"] != "als") & (more["seed"] < 2)], expected)


def test_ten_replicates_are_ten_different_runs(log):
    ginis = rows(quick(log, ["organic"], seeds=10).metrics, round=4, basis="total", metric="gini")
    assert ginis["value"].nunique() == 10


@pytest.mark.parametrize(
    ("dynamics", "arms"), [("fixed", ["als+hybrid", "bpr", "random"]), ("fitted", ["als"])]
)
def test_threads_change_no_number(dynamics, arms):
    """Only in the fixed world do enough users visit at once for every step to be divided."""
    scenario = build_scenario(
        {"arms": arms, "rounds": 2, "dynamics": dynamics},
        {"world": {"users": 5000, "items": 700, "events": 50_000}},
    )
    fit = shared_fit(scenario, load_data(scenario))
    tasks = make_plan(LOOP, scenario.model_copy(update={"seeds": 1})).tasks
    for task in (task for task in tasks if not task.arm.role):
        one, two = (run_task(fit, task, threads)[1].history for threads in (1, 2))
        assert one.tobytes() == two.tobytes()
