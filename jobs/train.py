"""spark-submit [options] jobs/train.py ARGUMENTS, with the arguments of `nearsyn train`."""

import sys

from nearsyn_spark.cli import main

main(["train", *sys.argv[1:]])
