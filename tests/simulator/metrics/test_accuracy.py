import numpy as np
import pytest
from sklearn.metrics import average_precision_score, log_loss, ndcg_score

from recloop.arrays import NONE, first_ids
from recloop.events import Events
from recloop.metrics.accuracy import list_accuracy, pr_auc, rce
from recloop.ranking.lists import Lists


@pytest.mark.parametrize("seed", range(3))
def test_pr_auc_and_rce_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    chances = rng.integers(1, 10, 500) / 10
    labels = rng.random(500) < chances
    assert pr_auc(labels, chances) == pytest.approx(average_precision_score(labels, chances))
    gain = 1 - log_loss(labels, chances) / log_loss(labels, np.full(500, 0.4))
    assert rce(labels, chances, 0.4) == pytest.approx(100 * gain)


def test_list_accuracy_agrees_with_scikit_learn_and_a_count():
    rng = np.random.default_rng(0)
    scores, wanted = rng.random((50, 30)), rng.random((50, 30)) < 0.1
    items, some = np.argsort(-scores, axis=1)[:, :5].astype(np.int32), wanted.any(axis=1)
    hits = np.take_along_axis(wanted, items, axis=1).sum(axis=1)[some]
    assert list_accuracy(Lists(first_ids(50), items), Events(*np.nonzero(wanted))) == pytest.approx(
        {
            "precision": hits.mean() / 5,
            "recall": (hits / wanted[some].sum(axis=1)).mean(),
            "ndcg": ndcg_score(wanted[some], scores[some], k=5),
        }
    )


def test_an_empty_slot_is_a_miss():
    lists = Lists(np.int32([0]), np.int32([[3, NONE]]))
    assert list_accuracy(lists, Events(np.int32([0, 0]), np.int32([3, 3])))["precision"] == 0.5
