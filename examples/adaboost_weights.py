"""AdaBoost round by round: the rows that a stump gets wrong weigh more in the next round."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons

from hornbeam import AdaBoostClassifier

X, y = make_moons(80, noise=0.18, random_state=1)
model = AdaBoostClassifier(n_estimators=40).fit(X, y)

left, up = np.meshgrid(np.linspace(-1.5, 2.5, 300), np.linspace(-1, 1.5, 200))
grid = np.c_[left.ravel(), up.ravel()]
figure, axes = plt.subplots(2, 3, figsize=(12, 6.5), sharex=True, sharey=True, layout="constrained")


def draw(ax, classifier, weights, title):
    """The classifier's regions, and each row with an area in proportion to its weight."""
    ax.contourf(left, up, classifier.predict(grid).reshape(left.shape), 1, cmap="bwr", alpha=0.15)
    edges = np.where(classifier.predict(X) != y, "black", "none")
    ax.scatter(*X.T, s=3000 * weights, c=y, cmap="coolwarm", edgecolors=edges, linewidths=1.5)
    ax.set_title(title)


uniform = weights = np.full(len(y), 1 / len(y))
for m, ax in enumerate(axes.flat[:5]):
    stump, error = model.estimators_[m], model.estimator_errors_[m]
    alpha = model.estimator_weights_[m] / 2  # the textbook's ½ ln((1 - e) / e)
    print(f"round {m + 1}: error {error:.3f}, alpha {alpha:.3f}, heaviest row {weights.max():.3f}")
    draw(ax, stump, weights, f"Round {m + 1}: error {error:.2f}, $\\alpha$ = {alpha:.2f}")
    weights = weights * np.exp(np.where(stump.predict(X) != y, alpha, -alpha))
    weights /= weights.sum()

draw(axes.flat[5], model, uniform, f"Vote of 40 stumps: accuracy {model.score(X, y):.0%}")
figure.suptitle("Area is a row's weight; a black edge marks a mistake")
figure.savefig("adaboost_weights.png")
