"""Running a scenario's arms and seeds, at one point or over a grid."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from recloop.errors import InputError
from recloop.results.results import Results
from recloop.scenarios.schema.grid import check_size
from recloop.scenarios.schema.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.studies.engine import conduct
from recloop.scenarios.studies.load import DataSource


def run(
    scenario: ScenarioSource = DEFAULT,
    *,
    data: DataSource | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path | bool = False,
    progress: bool = True,
    **settings: Any,
) -> Results:
    """Run the feedback loop for every arm and seed of a scenario.

    `scenario` is a bundled name, a TOML file or a dictionary. `set` changes it by dotted key, as
    in `{"audience.adoption": 0.8}`, and other keywords change its top level, as in `rounds=10`.
    `out` is a folder to store the results in, or True for one under `outputs/`; runs that are
    already there are not repeated. `jobs` defaults to as many cores as memory allows, and
    `cluster` is the address of a Dask scheduler to use instead; neither changes a number.

    If runs fail, the others finish, and `RunError` is raised with those as its `results`.
    """
    built = build_scenario(scenario, {"data.source": data, "arms": arms}, settings, set or {})
    return conduct(built, jobs=jobs, cluster=cluster, out=out, progress=progress)


def sweep(
    scenario: ScenarioSource = DEFAULT,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    out: str | Path | bool = True,
    **options: Any,
) -> Results:
    """`run` at every combination of the grid's values, as in `{"rerankers.cp.weight": [0.5, 1]}`.

    `grid` adds to the scenario's own `[grid]`, and the other keywords are those of `run`. A sweep
    is stored under `outputs/` unless `out` says otherwise, so that it can be stopped and extended.
    """
    if grid is not None and not isinstance(grid, Mapping):
        raise InputError('grid should map keys to lists of values, as in {"k": [5, 10]}')
    check_size(grid or {})
    if not grid and not build_scenario(scenario, options.get("set") or {}).grid:
        raise InputError(
            "a sweep needs a grid, such as --grid audience.adoption=0.2,0.8 or a [grid] table"
        )
    return run(scenario, grid=grid, out=out, **options)
