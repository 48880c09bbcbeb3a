from dataclasses import replace

import numpy as np
import pytest
from loss_cases import AFT, CASES, case_id, derivatives, draw_case
from loss_formulas import aft, levels, predictions, smooth_loss
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from hornbeam._objectives import OBJECTIVES, Targets, make_loss

NOT_RANKING = [case for case in CASES if not case[0].startswith("rank")]
each_loss = pytest.mark.parametrize(("name", "params"), NOT_RANKING, ids=case_id)


def differences(total, margins, step=1e-4):
    """The first and second central differences of total(margins), in each margin."""
    slopes, curvatures = np.empty((2, *margins.shape))
    for index in np.ndindex(margins.shape):
        move = np.zeros_like(margins)
        move[index] = step
        above, below = total(margins + move), total(margins - move)
        slopes[index] = (above - below) / (2 * step)
        curvatures[index] = (above + below - 2 * total(margins)) / step**2
    return slopes, curvatures


def expected_hessian(name, params, targets, margins, slope, curvature):
    """The true curvature, or the bound on it that the objective uses."""
    if name.startswith("multi"):
        return 2 * curvature
    if name == "count:poisson":
        return np.exp(0.7) * curvature
    if name == "binary:hinge":
        return np.abs(slope)
    if "log_link" in params:
        steepest = expit(np.maximum(margins, np.log(targets.labels)))
        return targets.weights * expit(margins) * steepest
    if name in ("reg:absoluteerror", "reg:pseudohubererror", "reg:squaredlogerror"):
        return slope / (margins - targets.labels)
    if name == "reg:quantileerror":
        residual = margins - targets.labels
        scale = np.average(np.sqrt(np.abs(residual)), weights=targets.weights, axis=1) ** 2
        return (slope - targets.weights * scale[:, None] * (0.5 - levels(params))) / residual
    if name == "reg:expectileerror":
        own = np.abs((predictions(name, margins) >= targets.labels) - levels(params))
        link_slope = np.array([np.ones(targets.n_rows), *expit(margins[1:])])
        return targets.weights * link_slope**2 * np.cumsum(own[::-1], axis=0)[::-1]
    return curvature


@each_loss
def test_derivatives_are_those_of_the_loss(name, params, rng):
    loss, targets, margins = draw_case(name, params, rng, n=35, weighted=True)
    targets = replace(targets, weights=targets.weights / 3)  # Cox reads more than 1 as copies
    slope, curvature = differences(
        lambda m: smooth_loss(name, params, targets, m, margins), margins
    )

    gradient, hessian = derivatives(loss, targets, margins)

    # Pairs are float32, and a second difference keeps about five digits.
    assert_allclose(gradient, slope, rtol=1e-5, atol=2e-6)
    expected = expected_hessian(name, params, targets, margins, slope, curvature)
    assert_allclose(hessian, expected, rtol=1e-4, atol=2e-5)


@each_loss
def test_whole_weights_equal_copies(name, params, rng):
    loss, targets, margins = draw_case(name, params, rng)
    counts = rng.integers(0, 4, targets.n_rows)
    rows = np.arange(targets.n_rows).repeat(counts)
    fields = {key: getattr(targets, key) for key in ("labels", "lower", "upper")}
    copies = Targets(len(rows), **{key: v[rows] for key, v in fields.items() if v is not None})
    weighted = replace(targets, weights=counts * 1.0)

    assert_array_equal(loss.bind(weighted, 1).intercept(1), loss.bind(copies, 1).intercept(1))
    assert_array_equal(
        np.array(derivatives(loss, weighted, margins))[..., rows],
        np.array(derivatives(loss, copies, margins[:, rows])) * counts[rows],
    )


@pytest.mark.parametrize(("name", "params"), CASES, ids=case_id)
def test_wild_margins_give_finite_pairs(name, params, rng):
    loss, targets, margins = draw_case(name, params, rng, n=300)
    margins = rng.choice([-1, 1], margins.shape) * 10 ** rng.uniform(-3, 12, margins.shape)

    gradient, hessian = derivatives(loss, targets, margins)

    assert np.isfinite([gradient, hessian]).all()
    assert (hessian >= 0).all()


@pytest.mark.parametrize("name", ["reg:squarederror", "reg:absoluteerror", "reg:quantileerror"])
@pytest.mark.parametrize("factor", [2.0**-601, 2.0**3, 2.0**400])
def test_scaling_by_a_power_of_two_changes_no_bit(name, factor, rng):
    loss, targets, margins = draw_case(name, {"quantile_alpha": [0.2, 0.7]}, rng)
    scaled = replace(targets, labels=targets.labels * factor)

    gradient, hessian = derivatives(loss, scaled, margins * factor)

    assert_array_equal([gradient / factor, hessian], derivatives(loss, targets, margins))
    assert_array_equal(
        loss.bind(scaled, 1).intercept(1), loss.bind(targets, 1).intercept(1) * factor
    )


# The columns of squared log error share one factor.
SEPARABLE = {name for name, row in OBJECTIVES.items() if row.several_labels} - {
    "reg:squaredlogerror"
}


@pytest.mark.parametrize("name", sorted(SEPARABLE))
def test_each_label_column_is_a_problem_of_its_own(name, rng):
    loss, first, margins = draw_case(name, {"scale_pos_weight": 3.0}, rng)
    second = replace(first, labels=first.labels[::-1])
    both = Targets(first.n_rows, np.column_stack([first.labels, second.labels]))

    found = derivatives(loss, both, np.vstack([margins, -margins]))

    apart = [derivatives(loss, first, margins), derivatives(loss, second, -margins)]
    assert_allclose(found, np.concatenate(apart, axis=1), rtol=1e-6)


def test_a_confident_row_keeps_its_small_gradient():
    binary = derivatives(make_loss("binary:logistic"), Targets(1, np.ones(1)), [30.0])
    classes = make_loss("multi:softprob", {"num_class": 2})
    several = derivatives(classes, Targets(1, np.ones(1)), [[0.0], [30.0]])

    assert_allclose([binary[0][0, 0], several[0][1, 0]], -np.exp(-30), rtol=1e-6)


@pytest.mark.parametrize("params", AFT, ids=case_id)
def test_an_interval_far_in_a_tail_still_pulls_its_margin(params):
    lower = np.array([1, 1, 0, 1, 1, 1.0])
    upper = np.array([2, np.inf, 1, 2, 1 + 1e-3, 1])
    margins = np.array([-3, -3, 14, 14, 14, 14.0])
    slope = (aft(params, lower, upper, margins + 1e-5) - aft(params, lower, upper, margins)) / 1e-5

    targets = Targets(6, lower=lower, upper=upper)
    gradient, _ = derivatives(make_loss("survival:aft", params), targets, margins)

    assert_allclose(gradient[0], slope, rtol=1e-4)


def test_cox_treats_tied_times_alike_in_any_order(rng):
    loss, _, margins = draw_case("survival:cox", {}, rng, n=40)
    targets = Targets(40, rng.choice([-3.0, -2, 0, 1, 2, 3], 40))
    expected = differences(lambda m: smooth_loss(loss.name, {}, targets, m, margins), margins)

    assert_allclose(derivatives(loss, targets, margins), expected, rtol=1e-4, atol=2e-5)
