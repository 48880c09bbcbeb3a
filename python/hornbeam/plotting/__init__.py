"""Plots of a model, its training and its predictions. Each takes `ax=` and returns the axes."""

from hornbeam.plotting._curves import plot_learning_curves
from hornbeam.plotting._importance import plot_importance
from hornbeam.plotting._shap import plot_shap_summary, plot_shap_waterfall
from hornbeam.plotting._tree import plot_tree, to_graphviz

__all__ = [
    "plot_importance",
    "plot_learning_curves",
    "plot_shap_summary",
    "plot_shap_waterfall",
    "plot_tree",
    "to_graphviz",
]
