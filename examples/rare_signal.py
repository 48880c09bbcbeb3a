"""A signal of one event in 10,000, found in simulated background.

As in particle physics, the signal is simulated far more often than it occurs, and weights restore
its true rate when a cut is chosen and judged.
"""

import matplotlib.pyplot as plt
import numpy as np

from hornbeam import GradientBoostingClassifier

N_BACKGROUND, N_SIGNAL, TRUE_RATE = 200_000, 5_000, 1e-4
rng = np.random.default_rng(0)


def simulate():
    """Twelve columns, of which the signal differs in six. Also labels, and true weights."""
    signal = rng.normal(size=(N_SIGNAL, 12))
    signal[:, 0] = rng.normal(1.5, 0.15, N_SIGNAL)  # a narrow peak
    signal[:, 1] += np.where(signal[:, 2] > 0, 1.5, -1.5)  # a link between two columns
    signal[:, 3:6] = rng.normal(-1.4, 0.4, (N_SIGNAL, 3))
    X = np.vstack([rng.normal(size=(N_BACKGROUND, 12)), signal])
    y = np.arange(len(X)) >= N_BACKGROUND
    return X, y, np.where(y, TRUE_RATE * N_BACKGROUND / N_SIGNAL, 1)


X, y, _ = simulate()
model = GradientBoostingClassifier(n_estimators=200, max_depth=4, min_samples_leaf=200).fit(X, y)
cuts = np.linspace(-15, 10, 51)


def survivors():
    """Scores of fresh events, and the expected signal and background above each cut."""
    X, y, weights = simulate()
    scores = model.decision_function(X)
    above = [[weights[kind & (scores > cut)].sum() for cut in cuts] for kind in (y, ~y)]
    return scores, y, weights, *np.array(above)


*_, s, b = survivors()
best = np.argmax(s / np.sqrt(s + b + 1))  # chosen on one sample, and judged on another
scores, y, weights, s, b = survivors()
print(f"No cut: {weights[y].sum():.0f} signal events among {N_BACKGROUND:,}")
print(f"Score > {cuts[best]:.1f}: {s[best]:.1f} signal events among {b[best]:.0f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), sharex=True, layout="constrained")
for kind, name in ((~y, "background"), (y, "signal")):
    left.hist(scores[kind], cuts, weights=weights[kind], histtype="step", log=True, label=name)
left.set(xlabel="score", ylabel="expected events")
left.legend()
right.plot(cuts, s / np.sqrt(s + b + 1))
right.set(xlabel="cut on the score", ylabel="significance, $s / \\sqrt{s + b + 1}$")
for ax in (left, right):
    ax.axvline(cuts[best], color="grey", linestyle=":")
figure.savefig("rare_signal.png")
