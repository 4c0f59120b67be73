"""spark-submit [options] jobs/similar.py ARGUMENTS, with the arguments of `nearsyn similar`."""

import sys

from nearsyn_spark.cli import main

main(["similar", *sys.argv[1:]])
