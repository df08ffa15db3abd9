"""The multi-layer perceptron."""

from collections.abc import Sequence

import numpy as np

from recloop.agents.models.network import (
    Network,
    NetworkOptions,
    Tensor,
    dense_layers,
    through_layers,
)
from recloop.arrays import Array


class MLP(Network):
    """ReLU layers and a sigmoid on features, in torch."""

    class Options(NetworkOptions):
        # The paper's "12 Layers (ReLU)" is read as one layer of 12 units.
        PAPER = {**NetworkOptions.PAPER, "hidden": [12], "learning_rate": 0.001, "batch_size": 64}

    def first_weights(self, columns: int, generator: np.random.Generator) -> list[Array]:
        return dense_layers([columns, *self.options.hidden], generator)

    def logits(self, weights: Sequence[Tensor], rows: Tensor) -> Tensor:
        return through_layers(weights, rows)
