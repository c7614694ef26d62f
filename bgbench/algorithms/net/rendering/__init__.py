"""Random clips with exact truth, for training. They share nothing with the `synthetic` dataset."""
