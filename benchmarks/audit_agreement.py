"""`recloop audit` beside RecTools, on lists that RecTools' own models made.

RecTools needs an older pandas, so run this in an environment of its own:

    python -m venv /tmp/rectools && /tmp/rectools/bin/pip install rectools
    /tmp/rectools/bin/python benchmarks/audit_agreement.py PATH/ml-100k/u.data .venv/bin/recloop

RecTools has no Gini or entropy, so those are computed from its lists with scipy.
"""

import json
import subprocess
import sys
from tempfile import NamedTemporaryFile

import pandas as pd
from implicit.als import AlternatingLeastSquares
from rectools import Columns
from rectools.dataset import Dataset
from rectools.metrics import AvgRecPopularity, CatalogCoverage
from rectools.models import EASEModel, ImplicitALSWrapperModel, PopularModel, RandomModel
from scipy.spatial.distance import pdist
from scipy.stats import entropy

MODELS = {
    "popular": PopularModel(),
    "random": RandomModel(random_state=0),
    "ease": EASEModel(),
    "als": ImplicitALSWrapperModel(AlternatingLeastSquares(32, random_state=0, num_threads=1)),
}


def theirs(lists, log, k):
    catalogue = log[Columns.Item].unique()
    listed = lists.loc[lists[Columns.Rank] <= k, Columns.Item]
    counts = listed.value_counts().reindex(catalogue, fill_value=0).to_numpy()
    return {
        "arp": AvgRecPopularity(k).calc(lists, log) / log[Columns.User].nunique(),
        "coverage": CatalogCoverage(k, normalize=True).calc(lists, catalogue),
        "gini": pdist(counts[:, None], "cityblock").sum() / (len(counts) * counts.sum()),
        "entropy_bits": entropy(counts, base=2),
    }


def ours(command, source, lists, k):
    with NamedTemporaryFile(suffix=".csv") as file:
        lists.to_csv(file.name, index=False)
        words = [command, "audit", "--data", source, "--lists", file.name, "--set", f"k={k}"]
        rows = json.loads(
            subprocess.run([*words, "--json"], check=True, capture_output=True).stdout
        )
    return {row["metric"]: row["value"] for row in rows if row["level"] == "item"}


def main(source, command="recloop"):
    log = pd.read_csv(source, sep="\t", names=Columns.Interactions)
    dataset, rows = Dataset.construct(log), []
    for name, model in MODELS.items():
        lists = model.fit(dataset).recommend(log[Columns.User].unique(), dataset, 20, True)
        found = ours(command, source, lists, 10)
        rows += [(name, key, value, found[key]) for key, value in theirs(lists, log, 10).items()]
    table = pd.DataFrame(rows, columns=["model", "metric", "reference", "recloop"])
    gap = (table["reference"] - table["recloop"]).abs().max()
    print(f"{table.to_string(index=False)}\nLargest difference: {gap:.1e}")
    return int(gap > 1e-9)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
