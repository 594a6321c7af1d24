"""PostgreSQL serves pgbench on loopback, and is vacuumed. Short-lived backends open files and fill caches.
The server does lose its copy of the environment, once, so a user would excuse that.
Needs: postgres
User: nobody
Expect: clean
Suppress: leak:save_ps_display_args
Usage: postgres_pgbench.py [LENGTH]
"""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
BIN = Path(sys.executable).parent

with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
os.environ.update(PGDATA="data", PGHOST="127.0.0.1", PGPORT=str(port), PGDATABASE="postgres")
subprocess.run([BIN / "initdb", "--no-sync", "--auth=trust"], check=True)

# The server takes this process's place, so that it is the job and no helper of it.
server = os.getpid()
if os.fork():
    os.execv(BIN / "postgres", [BIN / "postgres", "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"])
stop = signal.SIGKILL  # so that the status tells if pgbench failed
try:
    while os.getppid() == server and subprocess.run([BIN / "pg_isready"]).returncode:
        time.sleep(0.05)
    subprocess.run([BIN / "pgbench", "--initialize"], check=True)
    subprocess.run([BIN / "pgbench", "--client=4", f"--transactions={400 * LENGTH}"], check=True)
    subprocess.run([BIN / "pgbench", "--connect", f"--transactions={5 * LENGTH}"], check=True)
    subprocess.run([BIN / "vacuumdb", "--analyze"], check=True)
    stop = signal.SIGTERM
finally:
    if os.getppid() == server:
        os.kill(server, stop)
