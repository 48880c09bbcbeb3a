"""Dask: time beside xgboost.dask and one process, and the traffic that each worker sends."""

import importlib
import math
from contextlib import contextmanager
from time import perf_counter

from bench import Comparison, Table, data
from bench.report import FORMATS, OURS, format_ratio, format_seconds

PARAMS = {"objective": "binary:logistic", "max_depth": 6, "learning_rate": 0.1}
COLUMNS, BINS, ROUNDS = 28, 256, 100


@contextmanager
def cluster_of(n_workers, threads):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 40}
    options["scheduler_kwargs"] = {"dashboard": False}
    cluster = LocalCluster(
        n_workers=n_workers, threads_per_worker=threads, memory_limit=0, **options
    )
    with cluster, Client(cluster) as client:
        yield client


def scattered(client, *arrays, per_worker=4):
    """Dask arrays whose blocks are dealt evenly to the workers."""
    import dask.array as da
    import numpy as np

    workers = sorted(client.nthreads()) * per_worker

    def spread(array):
        blocks = zip(np.array_split(array, len(workers)), workers, strict=True)
        return da.concatenate(
            [
                da.from_delayed(
                    client.scatter(part, workers=[on], hash=False), part.shape, part.dtype
                )
                for part, on in blocks
            ]
        )

    return [spread(array) for array in arrays]


def fit_on_cluster(library, client, X, y, rounds, metric=None):
    module, options, params = importlib.import_module(f"{library}.dask"), {}, PARAMS
    if library == "xgboost":
        from xgboost.collective import Config

        options["coll_cfg"] = Config(tracker_host_ip="127.0.0.1")
    start = perf_counter()
    matrix = module.DaskQuantileDMatrix(client, X, y)
    if metric:
        options["evals"], params = [(matrix, "train")], PARAMS | {"eval_metric": metric}
    booster = module.train(client, params, matrix, rounds, verbose_eval=False, **options)["booster"]
    return perf_counter() - start, booster


def fit_in_process(split, threads, metric):
    import hornbeam

    start = perf_counter()
    matrix = hornbeam.QuantileDMatrix(split.X, split.y, nthread=threads)
    params = PARAMS | {"nthread": threads, "eval_metric": metric}
    evals = [(matrix, "train")] if metric else []
    booster = hornbeam.train(params, matrix, ROUNDS, evals=evals, verbose_eval=False)
    return perf_counter() - start, booster


def speed(options):
    threads = max(1, options.threads // 2)
    table = Comparison(f"{ROUNDS} rounds on 2 workers of {threads} thread(s), with binning")
    cases = {
        "4M × 28": (4_000_000, None),
        "1M × 28, AUC each round": (1_000_000, "auc"),
        "100k × 28": (100_000, None),
    }
    libraries = {OURS: "hornbeam"} | ({"XGBoost": "xgboost"} if options.has("xgboost") else {})
    for case in filter(options.wants, cases):
        n_rows, metric = cases[case]
        split = data.synthetic(n_rows, COLUMNS)
        with cluster_of(2, threads) as client:
            small = scattered(client, split.X_test, split.y_test)
            for library in libraries.values():
                fit_on_cluster(library, client, *small, 1)  # imports it on the workers
            rows = scattered(client, split.X, split.y)
            fits = {
                k: fit_on_cluster(v, client, *rows, ROUNDS, metric) for k, v in libraries.items()
            }
            alone, booster = fit_in_process(split, 2 * threads, metric)
        notes = {
            "one process": format_seconds(alone),
            "cluster / one process": format_ratio(fits[OURS][0] / alone),
            "same trees": booster.get_dump() == fits[OURS][1].get_dump(),
        }
        table.add(case, {name: seconds for name, (seconds, _) in fits.items()}, notes)
    return table


def take_counts():
    """On a worker: the messages and bytes sent to other workers since the last call."""
    from hornbeam.dask._mailbox import CALLER, Mailbox

    if not hasattr(Mailbox, "sizes"):
        send = Mailbox.send

        def counting(self, rank, message):
            Mailbox.sizes += [] if rank == CALLER else [len(message)]
            send(self, rank, message)

        Mailbox.send, Mailbox.sizes = counting, []
    sizes, Mailbox.sizes = Mailbox.sizes, []
    return len(sizes), sum(sizes)


def traffic(options):
    import numpy as np

    table = Table(f"What the busiest worker sends: 400k × {COLUMNS}, depth {PARAMS['max_depth']}")
    split, megabytes = data.synthetic(400_000, COLUMNS), FORMATS["bytes"]
    for n_workers in (2, 4, 8):
        if not options.wants(case := f"traffic, {n_workers} workers"):
            continue
        with cluster_of(n_workers, 1) as client:
            rows = scattered(client, split.X, split.y, per_worker=1)

            def sent(rounds, metric=None, client=client, rows=rows):
                client.run(take_counts)
                fit_on_cluster("hornbeam", client, *rows, rounds, metric)
                return np.array(list(client.run(take_counts).values()))

            start, plain, scored = sent(0), sent(10), sent(10, "auc")
        steps, depth = math.log2(n_workers), PARAMS["max_depth"]
        # The first worker also passes on the caller's commands.
        messages, size = np.min((plain - start)[:, 0]) / 10, np.max((plain - start)[:, 1]) / 10
        cells = {
            "binning": megabytes(start[:, 1].max()),
            "a tree": megabytes(size),
            "by the model": megabytes(steps * 2 ** (depth - 1) * COLUMNS * BINS * 16),
            "messages a tree": messages,
            "messages by the model": steps * (depth + 4),
            "an AUC": megabytes((scored - plain)[:, 1].max() / 10),
        }
        table.add(case, cells)
    return table


def run(options):
    if importlib.util.find_spec("distributed") is None:
        options.missing_peers.add("distributed")
        return
    yield speed(options)
    yield traffic(options)
