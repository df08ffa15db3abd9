"""XQ as Klimashevskaia et al. (2022) measured it."""

import numpy as np

from recloop.agents.rerankers.xquad import Promotion, PromotionOptions
from recloop.arrays import Floats


class LongTailPromotion(Promotion):
    """A bonus outside the head, inferred from a paper's table. `xquad` is the published form."""

    Options = PromotionOptions

    def need(self, k: int) -> Floats:
        return np.stack([np.zeros((k, k)), np.ones((k, k))])
