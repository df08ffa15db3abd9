"""Training and scoring for the models that are neural networks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field

from recloop.agents.base import require, warm_start_option
from recloop.agents.features.examples import Examples
from recloop.agents.models.classifier import FeatureModel, FeatureOptions
from recloop.arrays import Array, Singles
from recloop.data.dataset import Dataset
from recloop.errors import InputError

Tensor: TypeAlias = Any  # torch is optional, and slow to import

_FEWEST_STEPS = 20  # in an epoch, however few the distinct rows


class NetworkOptions(FeatureOptions):
    hidden: list[Annotated[int, Field(ge=1, le=4096)]] = Field(
        [32, 16], min_length=1, max_length=64, description="Units in each ReLU layer"
    )
    epochs: int = Field(8, ge=1, le=10_000, description="Passes over the distinct rows")
    batch_size: int = Field(1024, ge=1, le=1_000_000, description="Rows in each step")
    learning_rate: float = Field(0.01, gt=0, le=1, description="Adam's first step; it falls to 0")
    regularization: float = Field(1e-5, ge=0, description="L2 penalty on the weights")
    warm_start: bool = warm_start_option()
    warm_epochs: int = Field(1, ge=1, le=10_000, description="Passes in a warm retraining")
    device: str = Field("cpu", description='Where torch computes, such as "cuda"')


class Network(FeatureModel):
    """A subclass supplies `first_weights` and `logits`."""

    libraries = ("torch",)
    options: NetworkOptions
    _weights: list[Tensor]
    _fits = 0

    def first_weights(self, columns: int, generator: np.random.Generator) -> list[Array]:
        """The random start. The last is the bias of the output."""
        raise NotImplementedError

    def logits(self, weights: Sequence[Tensor], rows: Tensor) -> Tensor:
        raise NotImplementedError

    def check(self, data: Dataset) -> None:
        require("torch", type(self).__name__.lower(), ".[neural]")
        if self.options.device != "cpu":
            try:
                self._tensor(np.zeros(1)).cpu()
            except (RuntimeError, AssertionError, ImportError) as error:
                cause = str(error).partition("\n")[0]
                raise InputError(f'device = "{self.options.device}": {cause}') from error

    def learn(self, examples: Examples, warm: bool) -> None:
        self._fits += 1
        generator = self.luck.at(self._fits if warm else 0).generator()
        if not warm:
            self._centre, self._scale = examples.standard_form()
            weights = self.first_weights(examples.rows.shape[1], generator)
            weights[-1] += np.log(examples.base_rate / (1 - examples.base_rate))
            self._weights = [self._tensor(values).requires_grad_() for values in weights]
        with _one_thread():
            self._descend(
                examples, self.options.warm_epochs if warm else self.options.epochs, generator
            )

    def chances(self, rows: Singles) -> Array:
        weights = [values.detach() for values in self._weights]
        with _one_thread():
            return self.logits(weights, self._inputs(rows)).sigmoid().cpu().numpy()

    def _descend(self, examples: Examples, epochs: int, generator: np.random.Generator) -> None:
        """Rows are drawn by their counts, with their rates as labels.

        That has the expected gradient of the plain rows and far less noise, so fewer steps do.
        """
        import torch

        options = self.options
        rows, rates = self._inputs(examples.rows), self._tensor(examples.rates)
        steps = max(len(rows) // options.batch_size, _FEWEST_STEPS)
        adam = torch.optim.Adam(self._weights, weight_decay=options.regularization, fused=True)
        for epoch in range(epochs):
            draws = generator.multinomial(
                steps * options.batch_size, examples.totals / examples.totals.sum()
            )
            drawn = generator.permutation(np.repeat(np.arange(len(rows)), draws)).reshape(steps, -1)
            for step, batch in enumerate(torch.as_tensor(drawn, device=options.device)):
                done = (epoch + step / steps) / epochs
                adam.param_groups[0]["lr"] = options.learning_rate * (1 - done)
                adam.zero_grad()
                torch.nn.functional.binary_cross_entropy_with_logits(
                    self.logits(self._weights, rows.index_select(0, batch)), rates[batch]
                ).backward()  # type: ignore[no-untyped-call]
                adam.step()

    def _inputs(self, rows: Singles) -> Tensor:
        return self._tensor((rows - self._centre) / self._scale)

    def _tensor(self, values: Array) -> Tensor:
        import torch

        return torch.tensor(values, dtype=torch.float32, device=self.options.device)


def dense_layers(widths: Sequence[int], generator: np.random.Generator) -> list[Array]:
    """A matrix and a bias for each layer, down to one output, which starts near 0."""
    weights: list[Array] = []
    for inputs, outputs in pairwise([*widths, 1]):
        weights += [generator.normal(0, (2 / inputs) ** 0.5, (inputs, outputs)), np.zeros(outputs)]
    weights[-2] *= 0.1
    return weights


def through_layers(weights: Sequence[Tensor], rows: Tensor) -> Tensor:
    """The output of `dense_layers`, with ReLU between them."""
    for place in range(0, len(weights), 2):
        rows = weights[place + 1].addmm(rows.relu() if place else rows, weights[place])
    return rows[:, 0]


@contextmanager
def _one_thread() -> Iterator[None]:
    """torch keeps its own count of threads, and its sums depend on it."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
