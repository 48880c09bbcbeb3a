"""What takes a process of its own: other instruction sets, and Ctrl-C."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent

DIGEST = """
    import hashlib
    import numpy as np
    from plain_forests import SHAPES, make, model_of, plain_margins
    from hornbeam import _contributions, _predict

    digest = hashlib.sha256()
    for shape in SHAPES:
        X, forest = make(np.random.default_rng(0), shape)
        model = model_of(forest)
        expected = plain_margins(forest, X).squeeze()
        for given in (X, np.asfortranarray(X, np.float64)):
            assert np.array_equal(_predict.predict_margins(model, given), expected), shape
        digest.update(_predict.predict_leaves(model, X))
        if forest.combine == "sum" and len(forest.left) < 20_000:
            digest.update(_contributions.contributions(model, X[:70]))
            digest.update(_contributions.interactions(model, X[:3]))
    print(digest.hexdigest())
"""


def test_every_instruction_set_gives_the_same_bits(run_python, instruction_sets):
    digests = {run_python(DIGEST, cwd=HERE, HORNBEAM_SIMD=name) for name in instruction_sets}
    assert len(digests) == 1


@pytest.mark.parametrize(("call", "n_rows"), [("predict_margins", 10**8), ("contributions", 10**7)])
def test_an_interrupt_stops_a_long_call_and_the_model_still_works(run_python, call, n_rows):
    code = f"""
        import signal, threading
        import numpy as np
        from plain_forests import make, model_of
        from hornbeam._contributions import contributions
        from hornbeam._predict import predict_margins

        X, forest = make(np.random.default_rng(0), "full depth 8")
        model = model_of(forest.concatenate([forest] * 1000))
        before = {call}(model, X[:2])
        endless = np.broadcast_to(X[0], ({n_rows}, X.shape[1]))  # minutes of work
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        try:
            {call}(model, endless)
        except KeyboardInterrupt:
            print(np.array_equal({call}(model, X[:2]), before))
    """
    assert run_python(code, cwd=HERE, timeout=60) == "True\n"
