"""The works to cite for a study: its data, its methods and its measures."""

from recloop.data.downloads import DATA_SETS
from recloop.results.experiment import Experiment

_ELAHI = (
    "Elahi et al. (2021). Investigating the Impact of Recommender Systems on User-based and "
    "Item-based Popularity Bias. Information Processing & Management 58(5)."
)
_KLIMASHEVSKAIA = (
    "Klimashevskaia et al. (2022). Mitigating Popularity Bias in Recommendation: Potential and "
    "Limits of Calibration Approaches. BIAS."
)
_USER_CENTRED = (
    "Abdollahpouri et al. (2021). User-centered Evaluation of Popularity Bias in Recommender "
    "Systems. UMAP."
)
_MANSOURY = (
    "Mansoury et al. (2020). Feedback Loop and Bias Amplification in Recommender Systems. CIKM."
)
_METHODS = {
    "als": "Hu et al. (2008). Collaborative Filtering for Implicit Feedback Datasets. ICDM.",
    "bpr": "Rendle et al. (2009). BPR: Bayesian Personalized Ranking from Implicit Feedback. UAI.",
    "svdpp": "Koren (2008). Factorization Meets the Neighborhood. KDD.",
    "xgboost": "Chen and Guestrin (2016). XGBoost: A Scalable Tree Boosting System. KDD.",
    "deepfm": "Guo et al. (2017). DeepFM: A Factorization-Machine based Neural Network for CTR "
    "Prediction. IJCAI.",
    "cp": _USER_CENTRED,
    "upd": _USER_CENTRED,
    "xq": _KLIMASHEVSKAIA,
    "xquad": "Abdollahpouri et al. (2019). Managing Popularity Bias in Recommender Systems with "
    "Personalized Re-ranking. FLAIRS.",
    "fair": "Zehlike et al. (2017). FA*IR: A Fair Top-k Ranking Algorithm. CIKM.",
    "discount": "Zhu et al. (2021). Popularity Bias in Dynamic Recommendation. KDD.",
    "homogenisation": "Chaney et al. (2018). How Algorithmic Confounding in Recommendation Systems "
    "Increases Homogeneity and Decreases Utility. RecSys.",
    "taste_shift": _MANSOURY,
    "taste_gap": _MANSOURY,
}


def citations(experiment: Experiment) -> dict[str, list[str]]:
    """Each work, with what it is cited for."""
    scenario = experiment.scenario
    found = {_ELAHI: ["item and creator bias"]}
    for name in dict.fromkeys(
        data["name"] for data in (experiment.data, *experiment.logs.values())
    ):
        if public := DATA_SETS.get(name):
            found.setdefault(public.log.citation, []).append(name)
            if public.directors and scenario["data"]["source"] == name:
                found[public.directors.citation] = ["directors"]
    parts = [*scenario["models"].items(), *scenario["rerankers"].items()]
    kinds = [settings.get("type", name) for name, settings in parts]
    for method in dict.fromkeys([*kinds, "upd", *scenario["track"]]):
        if method in _METHODS:
            found.setdefault(_METHODS[method], []).append(method)
    return found
