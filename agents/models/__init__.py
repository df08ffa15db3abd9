"""Recommenders, one in each file."""

MODELS = {
    "random": "random:Random",
    "popular": "popular:Popular",
    "als": "als:ALS",
    "bpr": "bpr:BPR",
    "friends-of-friends": "friends:FriendsOfFriends",
    "oracle": "oracle:Oracle",
}
