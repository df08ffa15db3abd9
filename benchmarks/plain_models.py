"""The paper's models as anyone would first write them: every row, and the paper's settings.

Each takes training rows, their labels and test rows, and gives a chance for each test row.
"""

from collections.abc import Iterator

import numpy as np
import torch
import xgboost
from annoy import AnnoyIndex
from torch import nn

torch.set_num_threads(1)


def boosted_trees(rows: np.ndarray, labels: np.ndarray) -> xgboost.Booster:
    settings = {"objective": "binary:logistic", "max_depth": 15, "eta": 0.01, "nthread": 1}
    settings["base_score"] = float(labels.mean())
    return xgboost.train(settings, xgboost.DMatrix(rows, labels, nthread=1), 150)


def knn(rows: np.ndarray, labels: np.ndarray, test: np.ndarray) -> Iterator[np.ndarray]:
    index = AnnoyIndex(rows.shape[1], "euclidean")
    for place, row in enumerate(rows):
        index.add_item(place, row.tolist())
    index.build(10, n_jobs=1)
    yield np.array([labels[index.get_nns_by_vector(row.tolist(), 3)].mean() for row in test])


def mlp(rows: np.ndarray, labels: np.ndarray, test: np.ndarray) -> Iterator[np.ndarray]:
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(rows.shape[1], 12), nn.ReLU(), nn.Linear(12, 1))
    return _epochs(network, 0.001, rows, labels, test)


def deepfm(rows: np.ndarray, labels: np.ndarray, test: np.ndarray) -> Iterator[np.ndarray]:
    torch.manual_seed(0)
    return _epochs(DeepFM(rows.shape[1]), 0.002, rows, labels, test)


class DeepFM(nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(0.1 * torch.randn(columns, 8))
        self.linear = nn.Linear(columns, 1)
        self.deep = nn.Sequential(
            nn.Linear(8 * columns, 32), nn.ReLU(), nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 1)
        )

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        fields = rows[:, :, None] * self.embeddings
        pairwise = (fields.sum(1).square() - fields.square().sum(1)).sum(1, keepdim=True) / 2
        return self.linear(rows) + pairwise + self.deep(fields.flatten(1))


def _epochs(
    network: nn.Module, rate: float, rows: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> Iterator[np.ndarray]:
    """The predictions after each of up to 200 epochs."""
    inputs, targets = torch.tensor(rows), torch.tensor(labels, dtype=torch.float32)
    adam = torch.optim.Adam(network.parameters(), rate, weight_decay=1e-5)
    for _ in range(200):
        for batch in torch.randperm(len(rows)).split(64):
            adam.zero_grad()
            logits = network(inputs[batch])[:, 0]
            nn.functional.binary_cross_entropy_with_logits(logits, targets[batch]).backward()
            adam.step()
        yield network(torch.tensor(test))[:, 0].sigmoid().detach().numpy()
