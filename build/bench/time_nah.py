"""Times nah in process. It reads a JSON list of commands and prints a line for
each: 1 if it is allowed or else 0, and the nanoseconds taken."""

import json
import sys
import time

from nah.bash import classify_command

commands = json.load(sys.stdin)
for command in commands[:200]:
    classify_command(command)
for command in commands:
    start = time.perf_counter_ns()
    allowed = classify_command(command).final_decision == "allow"
    print(int(allowed), time.perf_counter_ns() - start)
