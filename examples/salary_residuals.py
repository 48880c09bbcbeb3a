"""Gradient boosting by eye: each tree h_m fits the residuals of F_(m-1), and the error falls."""

import matplotlib.pyplot as plt
import numpy as np

from hornbeam import GradientBoostingRegressor

# Made-up salaries, in thousands, that level off with experience.
rng = np.random.default_rng(0)
years = np.sort(rng.uniform(0, 30, 40))[:, None]
salary = 40 + 70 * (1 - np.exp(-years[:, 0] / 10)) + rng.normal(0, 4, 40)

model = GradientBoostingRegressor(n_estimators=30, learning_rate=0.5, max_depth=1)
model.fit(years, salary)

grid = np.linspace(0, 30, 600)[:, None]
fitted = [model.init_.predict(years), *model.staged_predict(years)]  # F_0 is the mean
curves = [model.init_.predict(grid), *model.staged_predict(grid)]
errors = [np.mean((salary - prediction) ** 2) for prediction in fitted]

figure = plt.figure(figsize=(13, 8), layout="constrained")
steps, summary = figure.subfigures(2, 1, height_ratios=[2.3, 1])
axes = steps.subplots(2, 4, sharex=True, sharey="row")
for m, (top, bottom) in zip([1, 2, 3, 30], axes.T, strict=True):
    print(f"F_{m}: MSE {errors[m]:.1f}")
    top.scatter(years, salary - fitted[m - 1], s=14, color="grey")
    top.plot(grid, model.estimators_[m - 1, 0].predict(grid), color="C1")
    top.set_title(f"$h_{{{m}}}$ fits the residuals of $F_{{{m - 1}}}$")
    bottom.scatter(years, salary, s=14, color="grey")
    bottom.plot(grid, curves[m - 1], color="C0", linestyle=":")
    bottom.plot(grid, curves[m], color="C0")
    bottom.set_title(f"$F_{{{m}}} = F_{{{m - 1}}} + 0.5\\,h_{{{m}}}$")
    bottom.set_xlabel("years of experience")
axes[0, 0].set_ylabel("residual")
axes[1, 0].set_ylabel("salary, thousands")

ax = summary.subplots()
ax.plot(errors, marker="o")
ax.set(xlabel="stage m", ylabel="MSE of $F_m$", ylim=0)
figure.savefig("salary_residuals.png")
