"""Plays a sweep on a Dask cluster of two processes on this machine.

    python3 examples/dask_sweep.py

For a real cluster only the client changes; see docs/clusters.md.
"""

import tiltyard
from distributed import Client, LocalCluster

if __name__ == "__main__":
    # By default, Dask's dashboard listens on every network interface.
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        run = tiltyard.sweep("size_factor=0..1:6", metrics=["attack_success"], matches=2400, client=client)
    print(run)
