"""Time phasegen at one sample size, in its own environment, and print JSON."""

import json
import sys

import phasegen

from benchmarks.theory.timing import time_cdf

if __name__ == "__main__":
    timed = time_cdf(lambda: phasegen.Coalescent(n=int(sys.argv[1])).tree_height)
    print(json.dumps(timed))
