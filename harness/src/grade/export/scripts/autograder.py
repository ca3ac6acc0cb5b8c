#!/usr/bin/env python3
"""Classroom 50 runs this in the student's checkout, and reads result.json and release-body.md there."""
import os
import shutil
import subprocess
import sys
import time

DEADLINE_SECONDS = @DEADLINE@
bundle = os.path.dirname(os.path.abspath(__file__))
checkout = os.getcwd()

# These names are reserved. The runner deletes them too, unless they are dangling symlinks.
for name in ["result.json", "release-body.md"]:
    if os.path.lexists(name):
        os.unlink(name)

sudo = ["sudo", "-n"] if os.geteuid() != 0 and shutil.which("sudo") else []
if sudo and subprocess.call([*sudo, "true"]) != 0:
    sudo = []
status = subprocess.call([*sudo, "bash", "setup.sh"], cwd=bundle)
if status != 0:
    sys.exit(f"setup.sh failed with status {status}")

timeout = ["timeout", "--kill-after=10", str(DEADLINE_SECONDS)]
autograde = ["./uscheck", "autograde", "classroom50", checkout, "--out", f"{checkout}/result.json"]
start_time = time.monotonic()
status = subprocess.call([*timeout, *autograde, *"@OPTIONS@".split()], cwd=bundle)
# At the deadline, the partial results count. Any other failure is an error, not a score.
has_timed_out = status in (124, 137, -9) and time.monotonic() - start_time >= DEADLINE_SECONDS
sys.exit(0 if has_timed_out else status)
