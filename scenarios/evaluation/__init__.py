"""The one-shot study: fit each model once, and measure what it would recommend."""
