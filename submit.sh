#!/usr/bin/env bash
# ./submit.sh [spark-submit options] JOB ...   run a job through spark-submit, on any master
# ./submit.sh COMMAND ...                      any other nearsyn command, such as a look-up
# ./submit.sh demo                             make a synonym file from sample documents, and search with it
# ./submit.sh test [pytest options]            run the tests
# ./submit.sh lint                             run ruff and mypy
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"

case ${1:---help} in
  -h | --help) sed -n '2,6s/^# //p' "${BASH_SOURCE[0]}" ;;
  demo) prepare demo && need_java && exec python "$root/scripts/demo.py" "${@:2}" ;;
  test) prepare test && need_java && need_minio && cd "$root" && exec python -m pytest -n 2 --dist loadfile "${@:2}" ;;
  lint) prepare test && cd "$root" && ruff check . && ruff format --check . && lint-imports && exec mypy ;;
  tables | neighbours | collocates | compare | expand | check | lsp | evaluate | clusters | keywords | estimate | disambiguate)
    prepare && exec python -m nearsyn_spark "$@"
    ;;
  *) prepare_for_job "$@" && exec python -m nearsyn_spark.cli.submit "$root" "$@" ;;
esac
