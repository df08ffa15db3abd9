"""The data set: how it is loaded, filtered, split and exported."""
