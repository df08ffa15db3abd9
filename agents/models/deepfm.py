"""DeepFM (Guo et al. 2017)."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from recloop.agents.models.network import (
    Network,
    NetworkOptions,
    Tensor,
    dense_layers,
    through_layers,
)
from recloop.arrays import Array


class DeepFM(Network):
    """A factorisation machine and a deep network that share each feature's embedding, in torch."""

    class Options(NetworkOptions):
        PAPER = {**NetworkOptions.PAPER, "learning_rate": 0.002, "batch_size": 64, "epochs": 200}

        factors: int = Field(8, ge=1, le=1024, description="Length of each embedding")

    options: Options

    def first_weights(self, columns: int, generator: np.random.Generator) -> list[Array]:
        factors = self.options.factors
        embeddings = generator.normal(0, 0.1, (columns, factors))
        deep = dense_layers([columns * factors, *self.options.hidden], generator)
        return [embeddings, np.zeros(columns), *deep]

    def logits(self, weights: Sequence[Tensor], rows: Tensor) -> Tensor:
        embeddings, linear, first, *rest = weights
        pairwise = (rows @ embeddings).square().sum(1) - rows.square() @ embeddings.square().sum(1)
        # The deep part sees each embedding times its feature. That is linear, so the embeddings
        # are folded into the first layer once for the batch, not laid out for each row.
        folded = (embeddings[:, :, None] * first.view(*embeddings.shape, -1)).sum(1)
        return rows @ linear + pairwise / 2 + through_layers([folded, *rest], rows)
