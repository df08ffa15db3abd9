"""Re-rankers, which cut a model's candidates to a less biased list."""

RERANKERS = {
    "cp": "cp:CalibratedPopularity",
    "xq": "xquad:LongTailPromotion",
    "xquad": "xquad:XQuAD",
    "fair": "fair:Fair",
    "discount": "discount:Discount",
    "hybrid": "hybrid:Hybrid",
}
