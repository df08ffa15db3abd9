from pathlib import Path

import pandas as pd

from samples import quick, random_log

HOSTILE = ["=1*1", "$\\x$", "[/bold]<script>", "_hidden"]


def test_a_users_labels_stay_text():
    models = {name: {"type": "popular"} for name in HOSTILE}
    results = quick(random_log(0), HOSTILE, models=models, name="../a", out=True)
    assert results.folder.parent == Path("outputs")
    assert "'=1*1" in set(pd.read_csv(results.folder / "summary.csv")["arm"])
    assert all(name in str(results) for name in HOSTILE)
    legend = [text.get_text() for text in results.plot().legends[0].get_texts()]
    assert set(HOSTILE) <= set(legend)
