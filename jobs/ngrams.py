"""spark-submit [options] jobs/ngrams.py ARGUMENTS, with the arguments of `nearsyn ngrams`."""

import sys

from nearsyn_spark.cli import main

main(["ngrams", *sys.argv[1:]])
