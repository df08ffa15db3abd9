import re
from pathlib import Path

import pytest

from recloop import InputError, memory
from recloop.scenarios.runner.memory import Size, fit_jobs

PLATFORM = Size(10**6, 10**5, 50 * 10**6, 20, 10, visiting=0.1, candidates=100, factors=32)


@pytest.fixture
def limit(monkeypatch):
    return lambda gigabytes: monkeypatch.setattr(memory, "_limits", lambda: [gigabytes * 1e9])


def test_a_real_platform_fits_in_8_gb_one_run_at_a_time(limit):
    limit(8)
    assert fit_jobs([PLATFORM], 16, insist=False) == 1
    with pytest.raises(InputError, match="Use --jobs 1"):
        fit_jobs([PLATFORM], 16, insist=True)
    limit(24)
    assert fit_jobs([PLATFORM], 2, insist=True) == 2


def test_the_option_that_a_refusal_names_makes_it_fit(limit):
    limit(16)
    with pytest.raises(InputError, match="Lower") as caught:
        fit_jobs([Size(**vars(PLATFORM) | {"rounds": 10_000})], 1, insist=False)
    rounds = int(re.search(r"rounds to (\d+)", str(caught.value))[1])
    assert fit_jobs([Size(**vars(PLATFORM) | {"rounds": rounds})], 1, insist=False) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["world.users=20000000"], "world.users"),
        (["rerankers.cp.candidates=10000"], "candidates to"),
        (["k=1000000000"], "less than or equal to 1000"),
    ],
)
def test_what_cannot_fit_is_refused_before_anything_is_written(cli, limit, changes, message):
    limit(0.5)
    status, _, messages = cli("run", *(f"--set={change}" for change in changes))
    assert (status, list(Path().iterdir())) == (2, [])
    assert message in messages


@pytest.mark.parametrize(
    ("world", "size"),
    [
        ("movies", "items=900000"),
        ("movies", "users=2000000"),
        ("social", "users=300000"),
        ("social", "items=500000"),
    ],
)
def test_a_world_too_large_to_generate_is_refused(cli, limit, world, size):
    limit(1)
    status, _, messages = cli("inspect", world, f"--set=world.{size}")
    assert status == 2
    assert f"world.{size.partition('=')[0]}" in messages


@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/", {"memory.max": 7000}),
        ("0::/slurm/job/step", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": 7000}),
        ("0::/a/b", {"a/b/memory.max": 7000, "a/memory.max": 9000, "c/memory.max": 5000}),
        (
            "5:cpu,cpuacct:/other\n4:memory:/slurm/job/step\n0::/",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/slurm/job/memory.limit_in_bytes": 7000,
                "memory/other/memory.limit_in_bytes": 5000,
            },
        ),
        ("4:memory:/docker/seen-as-the-root", {"memory/memory.limit_in_bytes": 7000}),
    ],
)
def test_the_limit_is_the_least_of_this_cgroup_and_those_above_it(monkeypatch, own, limits):
    monkeypatch.setattr(memory, "_OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(memory, "_CGROUP_ROOT", Path("groups"))
    Path("own").write_text(f"{own}\n")
    for name, size in limits.items():
        Path("groups", name).parent.mkdir(parents=True, exist_ok=True)
        Path("groups", name).write_text(f"{size}\n")
    assert memory.memory_limit() == 7000
