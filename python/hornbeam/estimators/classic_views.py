"""Single trees of a model, dressed as scikit-learn's so that its tools accept them.

A view copies nothing until it is used, and predicts through hornbeam's own predictor.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from hornbeam._forest import MISSING_LEFT
from hornbeam._model import Model
from hornbeam._predict import predict_leaves

from .classic import Doubles, mean_tree_importances
from .classic_rules import columns_per_node

_UNDEFINED = -2  # scikit-learn's feature and threshold at a leaf


def params_by_round(model: Model) -> list[Mapping[str, Any]]:
    """The tree parameters of each round. With `warm_start` they can change from fit to fit."""
    runs = model.extras["tree_params"]
    return [params for count, params in runs for _ in range(min(count, model.forest.n_rounds))]


class TreeArrays:
    """The public arrays of scikit-learn's `tree_`. A split on categories has threshold NaN."""

    def __init__(
        self, model: Model, value: Doubles, n_rows: NDArray[np.int32], impurity: Doubles
    ) -> None:
        self._model, tree = model, model.forest
        leaf = tree.left < 0
        self.n_features = tree.n_features
        self.node_count = len(leaf)
        self.n_leaves = int(leaf.sum())
        self.n_outputs = value.shape[1]
        self.n_classes = np.full(self.n_outputs, value.shape[2])
        self.children_left = tree.left.astype(np.intp)
        self.children_right = np.where(leaf, -1, self.children_left + 1)
        self.feature = np.where(leaf, _UNDEFINED, tree.feature).astype(np.intp)
        at_most = np.where(tree.is_categorical, np.nan, np.nextafter(tree.threshold, -np.inf))
        self.threshold = np.where(leaf, _UNDEFINED, at_most)
        self.missing_go_to_left = tree.flags & MISSING_LEFT
        self.value = value
        self.impurity = impurity
        self.n_node_samples = n_rows.astype(np.intp)
        self.weighted_n_node_samples = tree.cover

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The leaf that each row falls in."""
        return predict_leaves(self._model, X)[:, 0].astype(np.intp)

    @cached_property
    def parents(self) -> NDArray[np.intp]:
        """Each node's parent, or -1 for the root."""
        splits = np.flatnonzero(self.children_left >= 0)
        parents = np.full(self.node_count, -1)
        parents[self.children_left[splits]] = parents[self.children_right[splits]] = splits
        return parents

    def compute_node_depths(self) -> NDArray[np.intp]:
        """Each node's depth, which is 1 for the root."""
        depths, level, depth = np.empty(self.node_count, np.intp), np.zeros(1, np.intp), 1
        while len(level):
            depths[level] = depth
            lefts = self.children_left[level]
            level, depth = np.concatenate([lefts[lefts >= 0], lefts[lefts >= 0] + 1]), depth + 1
        return depths

    @property
    def max_depth(self) -> int:
        """The most splits on the way to a leaf."""
        return int(self.compute_node_depths().max()) - 1


class _TreeView:
    _model: Model
    _index: int
    max_features: Any

    @classmethod
    def of(cls, model: Model, index: int, params: Mapping[str, Any]) -> Self:
        """The tree at `index` in the model's forest, which was grown with `params`."""
        view = cls(**params, random_state=index)  # type: ignore[call-arg]
        view._model, view._index = model, index
        return view

    @cached_property
    def _tree(self) -> Model:
        forest = self._model.forest.take_trees(self._index)
        return Model(forest=forest, schema=self._model.schema)

    def _per_node(self, name: str) -> NDArray[Any]:
        begin, end = self._model.forest.tree_offsets[self._index : self._index + 2]
        return np.asarray(self._model.extras[name][begin:end])

    def _describe_nodes(self) -> tuple[Doubles, Doubles]:
        """Values of shape (nodes, outputs, classes), and impurities."""
        raise NotImplementedError

    @cached_property
    def tree_(self) -> TreeArrays:
        """The nodes, numbered as in `apply`."""
        value, impurity = self._describe_nodes()
        return TreeArrays(self._tree, value, self._per_node("node_rows"), impurity)

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in training."""
        return self._model.forest.n_features

    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return int(self.tree_.n_outputs)

    @property
    def max_features_(self) -> int:
        """The number of columns that each node drew."""
        return columns_per_node(self.max_features, self.n_features_in_)

    @property
    def feature_importances_(self) -> Doubles:
        """Each column's share of the fall in impurity."""
        return mean_tree_importances(self._tree.forest.replace(tree_weight=np.ones(1)))

    def apply(self, X: Any, check_input: bool = True) -> NDArray[np.intp]:
        """The leaf that each row falls in. Input is always checked."""
        return self.tree_.apply(X)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """A sparse matrix with a 1 for each node that each row passes through."""
        nodes = self.apply(X)
        shape, rows = (len(nodes), self.tree_.node_count), np.arange(len(nodes))
        visits = []
        while len(rows):
            visits.append(np.stack([rows, nodes]))
            rows, nodes = rows[nodes > 0], self.tree_.parents[nodes[nodes > 0]]
        places = np.concatenate(visits, axis=1)
        return sparse.csr_matrix((np.ones(places.shape[1], np.intp), tuple(places)), shape)

    def fit(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuses: a view can't change its model."""
        raise TypeError("This tree is a view of an ensemble. sklearn.clone gives one to fit.")

    def __sklearn_is_fitted__(self) -> bool:
        return True


class RegressionTreeView(_TreeView, DecisionTreeRegressor):
    """One regression tree of an ensemble, before the learning rate or any other weight."""

    def _describe_nodes(self) -> tuple[Doubles, Doubles]:
        return self._tree.forest.value[:, :, None], self._per_node("node_variance")

    def predict(self, X: Any, check_input: bool = True) -> Doubles:
        """The value of each row's leaf."""
        values = self._tree.forest.value[self.apply(X)]
        return values[:, 0] if values.shape[1] == 1 else values

    def __sklearn_clone__(self) -> Any:
        return DecisionTreeRegressor(**self.get_params())


class ClassificationTreeView(_TreeView, DecisionTreeClassifier):
    """One classification tree of an ensemble."""

    classes_: Any
    criterion: str

    def with_classes(self, classes: Any) -> Self:
        """Takes the labels: an array, or a list of arrays if there are several targets."""
        self.classes_ = classes
        several = isinstance(classes, list)
        self.n_classes_: Any = np.array(list(map(len, classes))) if several else len(classes)
        return self

    def _describe_nodes(self) -> tuple[Doubles, Doubles]:
        voting = "node_shares" in self._model.extras
        shares = self._per_node("node_shares") if voting else self._tree.forest.value
        sizes = np.atleast_1d(self.n_classes_)
        value = np.zeros((len(shares), len(sizes), sizes.max()))
        value[:, np.arange(sizes.max()) < sizes[:, None]] = shares
        surprise = 1 - value if self.criterion == "gini" else -np.log2(value + (value <= 0))
        return value, (value * surprise).sum(axis=2).mean(axis=1)

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """The classes' shares of the weight in each row's leaf."""
        value = self.tree_.value[self.apply(X)]
        if self.n_outputs_ == 1:
            return value[:, 0]
        return [value[:, output, :size] for output, size in enumerate(self.n_classes_)]

    def predict(self, X: Any, check_input: bool = True) -> Any:
        """The heaviest class in each row's leaf."""
        heaviest = self.tree_.value.argmax(axis=2)[self.apply(X)]
        if self.n_outputs_ == 1:
            return self.classes_[heaviest[:, 0]]
        return np.column_stack(
            [c[codes] for c, codes in zip(self.classes_, heaviest.T, strict=True)]
        )

    def __sklearn_clone__(self) -> Any:
        return DecisionTreeClassifier(**self.get_params())
