import recloop
from recloop.metrics.sparsity import split_half_gap
from samples import quick, random_log


def test_a_sparse_log_rests_its_verdicts_on_the_control():
    sparse = random_log(0, users=200, items=1500, events=3000)
    assert split_half_gap(recloop.load(sparse)) > 0.05
    assert "rest on the control" in " ".join(str(quick(sparse, ["popular"])).split())
    assert split_half_gap(recloop.load("movies")) < 0.01
