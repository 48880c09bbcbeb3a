"""Objectives and metrics by name: their parameters, labels, links and engine objects."""

from hornbeam._core.objective import Link

from .loss import Loss, make_loss
from .metrics import METRICS, Metric, make_metric
from .table import OBJECTIVES
from .targets import Targets

__all__ = ["METRICS", "OBJECTIVES", "Link", "Loss", "Metric", "Targets", "make_loss", "make_metric"]
