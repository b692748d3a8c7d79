"""Times nah in process. It reads a JSON list of [folder, command] and prints a line
for each: 1 if it is allowed or else 0, and the nanoseconds taken."""

import json
import os
import sys
import time

from nah.bash import classify_command

project = os.getcwd()
commands = json.load(sys.stdin)
for _, command in commands[:200]:
    classify_command(command)
for folder, command in commands:
    os.chdir(folder if os.path.isdir(folder) else project)
    start = time.perf_counter_ns()
    allowed = classify_command(command).final_decision == "allow"
    print(int(allowed), time.perf_counter_ns() - start)
