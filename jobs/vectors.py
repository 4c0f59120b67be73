"""spark-submit [options] jobs/vectors.py ARGUMENTS, with the arguments of `nearsyn vectors`."""

import sys

from nearsyn_spark.cli import main

main(["vectors", *sys.argv[1:]])
