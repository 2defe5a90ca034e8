import json
import os
import signal
import subprocess
import sys
from unittest import mock

import distributed
import tiny
from PIL import Image


@mock.patch.dict(os.environ)  # Dask limits its workers' threads by changing this process's environment
def test_a_job_outlives_a_killed_worker(tmp_path, describer_run, command):
    colours = list(tiny.CAPTIONS) * 20
    for number, colour in enumerate(colours):
        Image.new("RGB", (48, 40), colour).save(tmp_path / f"{number:02}.png")
    assert command("describe", tmp_path / "00.png", "--model", describer_run).returncode == 0
    # Given a loopback host, nothing here looks up the machine's other addresses.
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        options = [
            "--model",
            describer_run,
            "--write",
            "txt",
            "--json",
            "--cluster",
            cluster.scheduler_address,
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "limner", "describe", tmp_path, *options], stdout=subprocess.PIPE
        ) as job:
            first = job.stdout.readline()
            job.send_signal(signal.SIGSTOP)  # so that it cannot finish first
            assert len(list(tmp_path.glob("*.txt"))) < len(colours)
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            job.send_signal(signal.SIGCONT)
            lines = [first, *job.stdout]
    expected = [tiny.CAPTIONS[colour] for colour in colours]
    assert (job.returncode, [json.loads(line)["text"] for line in lines]) == (0, expected)
    assert [path.read_text().strip() for path in sorted(tmp_path.glob("*.txt"))] == expected
