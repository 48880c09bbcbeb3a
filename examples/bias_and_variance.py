"""Bagging lowers the variance of deep trees, and boosting lowers the bias of shallow ones."""

import matplotlib.pyplot as plt
import numpy as np

from hornbeam import GradientBoostingRegressor, RandomForestRegressor


def truth(x):
    return np.sin(x) + 0.1 * x


MODELS = {
    "One deep tree": RandomForestRegressor(1, bootstrap=False),
    "Bagging: 50 deep trees": RandomForestRegressor(50, max_features=None, random_state=0),
    "One stump": RandomForestRegressor(1, bootstrap=False, max_depth=1),
    "Boosting: 100 stumps": GradientBoostingRegressor(max_depth=1, learning_rate=0.3),
}

rng = np.random.default_rng(0)
inputs = rng.uniform(0, 10, (40, 150))  # 40 training sets from the same source
targets = truth(inputs) + rng.normal(0, 0.4, inputs.shape)
grid = np.linspace(0.2, 9.8, 300)

figure, axes = plt.subplots(2, 2, figsize=(11, 7), sharex=True, sharey=True, layout="constrained")
for (name, model), ax in zip(MODELS.items(), axes.flat, strict=True):
    sets = zip(inputs, targets, strict=True)
    fits = np.array([model.fit(x[:, None], y).predict(grid[:, None]) for x, y in sets])
    bias, variance = np.mean((fits.mean(axis=0) - truth(grid)) ** 2), fits.var(axis=0).mean()
    print(f"{name:24} squared bias {bias:.3f}, variance {variance:.3f}")
    ax.plot(grid, fits[:15].T, color="C0", alpha=0.2, linewidth=0.8)
    ax.plot(grid, fits.mean(axis=0), color="C1", label="mean of the fits")
    ax.plot(grid, truth(grid), "k--", label="truth")
    ax.set_title(f"{name}\nbias² {bias:.3f}, variance {variance:.3f}")
axes[0, 0].legend()
figure.savefig("bias_and_variance.png")
