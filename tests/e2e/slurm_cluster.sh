#!/usr/bin/env bash
# Start a Slurm of two nodes in the folder $1, and run the rest of the arguments as a command that can use it.
# Run this as root in new network, host name and PID namespaces: loopback is then the only network there is,
# and the daemons end with the command.
set -euo pipefail
home=$1
shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, getaddrinfo() decides that there is no IPv4.
hostname localhost
mkdir -p "$home/state" "$home"/spool/node{1,2}
head -c 128 /dev/urandom >"$home/munge.key"
chmod 600 "$home/munge.key"

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool/%n
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd-%n.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,max_array_tasks=600
MaxArraySize=1001
NodeName=node[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001-17002 CPUs=1
PartitionName=main Nodes=ALL Default=YES State=UP
END

munged --force --key-file="$home/munge.key" --socket="$home/munge.socket" --pid-file="$home/munge.pid" \
  --log-file="$home/munge.log" --seed-file="$home/munge.seed"
slurmctld
slurmd -N node1
slurmd -N node2
"$@"
