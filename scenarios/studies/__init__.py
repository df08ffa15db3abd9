"""The studies that the commands and the Python API share."""
