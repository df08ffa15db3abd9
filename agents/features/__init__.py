"""What a feature model is told about a user and an item. Each set of features is one file."""

FEATURE_SETS = {
    "attributes": "attributes:Attributes",
    "history": "history:History",
    "paper": "twitter:papers_features",
    "twitter": "twitter:Twitter",
}
