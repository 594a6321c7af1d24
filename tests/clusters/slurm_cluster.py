"""Debian's Slurm on three hosts: a login host with the controller, and two nodes."""

import os
import re

from hosts import connect, wait_until

NODES = ["node1", "node2"]
# The machine's cgroups are not in the namespaces, so Slurm is kept away from them.
CONFIGURATION = """
ClusterName=test
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=/run/slurm/controller.log
SlurmdLogFile=/run/slurm/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node[1-2] CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Slurm:
    def __init__(self, hosts, packages):
        self.login, *self.nodes = hosts
        connect(hosts)
        key = os.urandom(32).hex()
        for host in hosts:
            host.run(f"""
                mount -t overlay none -o lowerdir={packages}/usr:/usr /usr
                mkdir -p /etc/slurm /run/slurm/spool /run/munge
                echo '{CONFIGURATION}' > /etc/slurm/slurm.conf
                (umask 077; echo {key} > /run/munge/key)
                munged --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
            """)
        self.login.run("slurmctld")
        for node in self.nodes:
            node.run("slurmd")
        wait_until(lambda: self.login.run("sinfo -h -t idle -o %D").strip() == str(len(NODES)), "idle nodes")

    def submit(self, command, **variables):
        return re.search(r"Submitted batch job (\d+)", self.login.run(command, **variables))[1]

    def output_of(self, job):
        file = self.login.folder / f"slurm-{job}.out"
        return file.read_text() if file.exists() else ""

    def wait_for(self, job):
        wait_until(lambda: not self.login.run(f"squeue -h -j {job}"), f"the end of job {job}")
        return self.output_of(job)
