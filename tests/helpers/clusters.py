"""A Dask cluster on this machine."""

import multiprocessing.forkserver

import dask
from distributed import LocalCluster

from unmaze.compiler.backend import llvm, loader


def local_cluster(n_workers=2):
    if "forkserver" in multiprocessing.get_all_start_methods():
        # Forking from one process that has imported the large libraries saves seconds.
        dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"})
        multiprocessing.set_forkserver_preload(["distributed", "numba", "llvmlite.binding", "pytest"])
        multiprocessing.forkserver.ensure_running()
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    )


def stop_optimizing():
    """What the fixture `unoptimized` does, for a worker."""
    loader.object_code = lambda text, *_, **__: llvm.machine_code(text, False)
