"""Datasets, pipeline transforms and the components of the dataset preparer."""
