"""Choosing depth, learning rate and the number of trees by 5-fold cross-validation.

One fit scores every number of trees, through `staged_predict`.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold

from hornbeam import GradientBoostingRegressor

X, y = load_diabetes(return_X_y=True)
DEPTHS, RATES, N_TREES = (1, 2, 4), (0.3, 0.1, 0.03), 400


def validation_curve(depth, rate):
    """The held-out RMSE after each stage."""
    predictions = np.empty((N_TREES, len(y)))
    model = GradientBoostingRegressor(
        n_estimators=N_TREES, max_depth=depth, learning_rate=rate, random_state=0
    )
    for training, held_out in KFold(5, shuffle=True, random_state=0).split(X):
        model.fit(X[training], y[training])
        predictions[:, held_out] = list(model.staged_predict(X[held_out]))
    return np.sqrt(np.mean((predictions - y) ** 2, axis=1))


curves = {(depth, rate): validation_curve(depth, rate) for depth in DEPTHS for rate in RATES}
depth, rate = min(curves, key=lambda setting: curves[setting].min())
best = curves[depth, rate]
print(
    f"Best: depth {depth}, learning rate {rate}, {best.argmin() + 1} trees: RMSE {best.min():.1f}"
)

figure, axes = plt.subplots(1, 3, figsize=(12, 4), sharey=True, layout="constrained")
for (depth, rate), curve in curves.items():
    ax = axes[DEPTHS.index(depth)]
    (line,) = ax.semilogx(np.arange(1, N_TREES + 1), curve, label=f"learning rate {rate}")
    ax.plot(curve.argmin() + 1, curve.min(), "o", color=line.get_color())
    ax.set(title=f"depth {depth}", xlabel="trees")
axes[0].set_ylabel("cross-validated RMSE")
axes[0].legend()
figure.savefig("choosing_parameters.png")
