"""The metrics, one to a module, and `registry`, which lists them by name.

Each declares its outputs, needs and options, measures segments, and computes its scores from the
summed numbers. Only the modules that run a model import torch.
"""
