#!/usr/bin/env bash
# ./submit.sh [spark-submit options] JOB ...   run a job through spark-submit, on any master
# ./submit.sh COMMAND ...                      any other nearsyn command, such as a look-up
# ./submit.sh demo                             build a small thesaurus and show it
# ./submit.sh test [pytest options]            run the tests
# ./submit.sh lint                             run ruff and mypy
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"

options=()
while [[ ${1:-} == -* && $1 != -h && $1 != --help ]]; do
  case $1 in
    *=* | -v | --verbose | --supervise) options+=("$1") && shift ;;
    *) (($# > 1)) || fail "$1 needs a value"; options+=("$1" "$2") && shift 2 ;;
  esac
done
command=${1:---help}
shift || true

submit() {
  # spark-submit folds the job's standard error into its standard output; this keeps them apart.
  local scratch status=0
  scratch=$(mktemp -d)
  if [[ -t 2 ]]; then
    NEARSYN_STDERR=$(tty <&2)
  else
    mkfifo "${NEARSYN_STDERR:=$scratch/stderr}"
    cat "$NEARSYN_STDERR" >&2 &
    exec 3>"$NEARSYN_STDERR"
  fi
  export NEARSYN_STDERR
  SPARK_SUBMIT_OPTS="${SPARK_SUBMIT_OPTS:-} -Dlog4j2.configurationFile=$root/conf/log4j2.properties" \
    spark-submit --name "nearsyn $command" ${options[@]+"${options[@]}"} "$root/jobs/$command.py" "$@" \
    2> >(grep --line-buffered -v '^WARNING: \(Using incubator modules\|package \)' >&2) || status=$?
  exec 3>&-
  wait
  rm -r "$scratch"
  return $status
}

case $command in
  -h | --help) sed -n '2,6s/^# //p' "${BASH_SOURCE[0]}" ;;
  demo) prepare demo && need_java && exec python "$root/scripts/demo.py" "$@" ;;
  test) prepare test && need_java && cd "$root" && exec python -m pytest "$@" ;;
  lint) prepare test && cd "$root" && ruff check . && ruff format --check . && exec mypy ;;
  *)
    prepare
    [[ -f $root/jobs/$command.py ]] || exec python -m nearsyn_spark "$command" "$@"
    need_java
    submit "$@"
    ;;
esac
