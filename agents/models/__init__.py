"""Recommenders, one in each file."""

MODELS = {
    "random": "random:Random",
    "popular": "popular:Popular",
    "als": "als:ALS",
    "bpr": "bpr:BPR",
    "friends-of-friends": "friends:FriendsOfFriends",
    "personal-average": "personal_average:PersonalAverage",
    "knn": "knn:NearestNeighbours",
    "xgboost": "boosting:XGBoost",
    "mlp": "mlp:MLP",
    "svdpp": "svdpp:SVDPlusPlus",
    "deepfm": "deepfm:DeepFM",
    "sklearn": "estimator:Estimator",
    "oracle": "oracle:Oracle",
}
