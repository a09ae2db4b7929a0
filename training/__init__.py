"""Rebuilds the English models in model/text/weights, from the simulated, model-labelled sentences beside it."""
