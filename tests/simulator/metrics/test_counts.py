import numpy as np
import pytest
from scipy import stats

from recloop import InputError, metrics
from recloop.metrics.counts import CountStatistics


@pytest.mark.parametrize(
    ("counts", "gini"), [([2] * 5, 0), ([5, 5, 0, 0], 0.5), ([1, 2, 3], 2 / 9)]
)
def test_gini_of_known_counts(counts, gini):
    assert metrics.gini(counts) == pytest.approx(gini)


@pytest.mark.parametrize("metric", metrics.__all__)
def test_no_events_give_nan_and_negative_counts_an_error(metric):
    assert np.isnan(getattr(metrics, metric)([0, 0]))
    assert np.isnan(getattr(metrics, metric)([]))
    with pytest.raises(InputError):
        getattr(metrics, metric)([1, -1])


@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_their_textbook_forms(seed):
    counts = np.random.default_rng(seed).geometric(0.2, 60) - 1
    differences = np.abs(counts[:, None] - counts).mean()
    assert metrics.gini(counts) == pytest.approx(differences / (2 * counts.mean()))
    assert metrics.entropy_bits(counts) == pytest.approx(stats.entropy(counts, base=2))
    assert metrics.entropy(counts) == pytest.approx(stats.entropy(counts, base=60))


def assert_matches_samples(tally, samples):
    for measure in (lambda t: t.gini, lambda t: t.entropy, lambda t: t.coverage()):
        sampled = np.mean([measure(CountStatistics.of(sample)) for sample in samples])
        assert measure(tally) == pytest.approx(sampled, abs=0.003)


@pytest.mark.parametrize(("size", "events"), [(500, 100), (500, 50_000), (12, 300)])
@pytest.mark.parametrize("with_start", [False, True])
def test_expected_metrics_match_a_sampler(size, events, with_start):
    rng = np.random.default_rng(0)
    shares, start = rng.dirichlet(np.full(size, 0.6)), rng.integers(0, 4, size) * with_start
    assert_matches_samples(
        CountStatistics.expected(shares * events, start),
        start + rng.multinomial(events, shares, 1500),
    )


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.999, 1])
def test_thinning_matches_dropping_events_at_random(kept):
    rng = np.random.default_rng(0)
    counts = rng.geometric(0.03, 300) - 1
    events = int(kept * counts.sum())
    assert_matches_samples(
        CountStatistics.thinned(counts, events),
        rng.multivariate_hypergeometric(counts, events, 500),
    )
