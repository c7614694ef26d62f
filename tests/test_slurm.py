"""Against a real Slurm of one node on loopback, which these tests start and stop themselves."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from builders import counts, wait_for

import bgbench

PROGRAMS = {
    name: shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") for name in ("slurmctld", "slurmd", "sbatch")
}
pytestmark = pytest.mark.skipif(not all(PROGRAMS.values()), reason="needs slurmctld, slurmd and sbatch")
SWEEP = "run", "-m", "dataset=cdnet", "algorithm=dpgmm,vibe", "seed=0,1"
WAITS = """
import os, pathlib, time

class Red:
    def __init__(self, level=170):
        self.level = level

    def apply(self, frame):
        if self.level == 0:
            os._exit(9)
        if "SLURM_JOB_ID" in os.environ and "SLURM_RESTART_COUNT" not in os.environ and self.level == 171:
            pathlib.Path("waiting").write_text(os.environ["SLURM_JOB_ID"])
            time.sleep(100)
        return frame[..., 0] > self.level
"""
CUSTOM = "run", "-m", "dataset=cdnet", "dataset.sequences=[highway]", "algorithm=custom", "algorithm._target_=waits.Red"
ENGINE = "engine=slurm", "engine.mem_gb=1", "output=slurm"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def ask(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    home, user = tmp_path_factory.mktemp("slurm"), getpass.getuser()
    settings = {
        "ClusterName": "bgbench",
        "SlurmctldHost": "localhost(127.0.0.1)",
        "SlurmctldPort": free_port(),
        "SlurmdPort": free_port(),
        "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
        "AuthType": "auth/none",
        "CredType": "cred/none",
        "AuthInfo": "cred_expire=5",  # a requeued job waits for this long
        "KillWait": 1,
        "MaxArraySize": 2,
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "SlurmUser": user,
        "SlurmdUser": user,
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "StateSaveLocation": home / "state",
        "SlurmdSpoolDir": home / "spool",
        "SlurmctldPidFile": home / "controller.pid",
        "SlurmdPidFile": home / "node.pid",
        "SlurmdParameters": "config_overrides",
        "NodeName": "localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000",
        "PartitionName": "cpu Nodes=localhost Default=YES State=UP",
    }
    (home / "slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    (home / "state").mkdir(), (home / "spool").mkdir()
    with pytest.MonkeyPatch.context() as patch, (home / "log").open("w") as log:
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        commands = [PROGRAMS["slurmctld"], "-D"], [PROGRAMS["slurmd"], "-D", "-N", "localhost"]
        daemons = [subprocess.Popen(command, stdout=log, stderr=log) for command in commands]
        try:
            wait_for(lambda: "idle" in ask("sinfo", "--noheader"))
            yield
        finally:
            ask("scancel", "--partition=cpu")
            for daemon in daemons:
                daemon.terminate()
                daemon.wait()


def test_a_sweep_in_several_arrays_gives_the_local_counts(cdnet, cli):
    cli(*SWEEP), cli(*SWEEP, *ENGINE, "engine.width=3")
    assert counts(bgbench.load_results("slurm")) == counts(bgbench.load_results())
    assert len({path.name.partition("_")[0] for path in Path("slurm/slurm").glob("*_log.out")}) >= 2


def test_the_submitit_launcher(cdnet, cli, spawn):
    sweep = *SWEEP[:-1], "dataset.sequences=[highway]"
    process = spawn("-m", "bgbench", *sweep, "hydra/launcher=submitit_slurm", "hydra.launcher.mem_gb=1", "output=slurm")
    cli(*sweep)
    assert process.wait(120) == 0, process.communicate()[0]
    assert counts(bgbench.load_results("slurm")) == counts(bgbench.load_results())


@pytest.mark.parametrize(
    "interruption", [["scontrol", "requeue"], ["scancel", "--signal=USR2"]], ids=["requeue", "time-out"]
)
def test_an_interrupted_job_is_requeued_and_goes_on(interruption, cdnet, cli, spawn):
    Path("waits.py").write_text(WAITS)
    sweep = *CUSTOM, "algorithm.level=171,180"
    # With a limit this short, submitit takes its signal for the warning of a time-out.
    process = spawn("-m", "bgbench", *sweep, *ENGINE, "engine.width=1", "engine.timeout_min=5")
    subprocess.run(
        [*interruption, wait_for(lambda: Path("waiting").exists() and Path("waiting").read_text())], check=True
    )
    cli(*sweep)
    assert process.wait(90) == 0, process.communicate()[0]
    assert counts(bgbench.load_results("slurm")) == counts(bgbench.load_results())


def test_a_job_that_crashes_fails_alone(cdnet, spawn):
    Path("waits.py").write_text(WAITS)
    process = spawn("-m", "bgbench", *CUSTOM, "algorithm.level=0,170", *ENGINE, "engine.width=1")
    assert "level=0 on highway failed: Its worker process failed" in process.communicate(timeout=90)[0]
    assert bgbench.load_results("slurm")["label"].tolist() == ["Red"]


@pytest.mark.parametrize(
    "words",
    [[*ENGINE, "engine.partition=absent"], ["hydra/launcher=submitit_slurm", "hydra.launcher.partition=absent"]],
)
def test_a_refused_sbatch_gives_one_message(words, cdnet, cli):
    assert "invalid partition" in cli(*SWEEP, *words, fails=True).lower()
