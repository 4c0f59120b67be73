# Sourced by submit.sh: a private Python environment at pinned versions, with Java if the machine has none.
# NEARSYN_HOME moves it from .venv. NEARSYN_PYTHON names the Python to make it with or, if that one already
# has nearsyn-spark, to use as it is.

say() { echo "nearsyn: $*" >&2; }
fail() { say "$*"; exit 2; }

find_python() {
  local candidate
  for candidate in ${NEARSYN_PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
    "$candidate" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null && echo "$candidate" && return
  done
  fail "Python 3.11 to 3.14 is needed, and none was found"
}

# Building these from source would take an hour, and fail without LLVM or Fortran.
install() {
  "$home/bin/python" -m pip install --quiet --disable-pip-version-check -c "$root/conf/pins.txt" \
    --only-binary llvmlite,numba,numpy,pandas,pyarrow,scipy "$@" >&2
}

# install_from_conda_forge FOLDER PACKAGE
install_from_conda_forge() { install py-rattler && python "$root/scripts/install_from_conda_forge.py" "$@"; }

# prepare [EXTRA]
prepare() {
  local extra=${1:-} python stamp
  if [[ -n ${NEARSYN_PYTHON:-} ]] && "$NEARSYN_PYTHON" -I -c 'import nearsyn_spark' 2>/dev/null; then
    home=$("$NEARSYN_PYTHON" -c 'import sys; print(sys.prefix)')
  else
    home=${NEARSYN_HOME:-$root/.venv}
    stamp=$home/installed-${extra:-core}-$({ echo "$root"; cat "$root/pyproject.toml" "$root/conf/pins.txt"; } | cksum | cut -d' ' -f1)
    if [[ ! -x $home/bin/pip ]]; then
      python=$(find_python) || exit
      say "making a private Python environment in $home"
      "$python" -m venv "$home" || exit
    fi
    if [[ ! -f $stamp ]]; then
      say "installing nearsyn-spark${extra:+[$extra]} and its libraries at the versions in conf/pins.txt; the first time takes minutes"
      install --editable "$root${extra:+[$extra]}" ||
        fail "the pinned libraries could not be installed. If one has no wheel for this machine, as on an Intel Mac," \
          "install nearsyn-spark into an environment of your own, and name its Python in NEARSYN_PYTHON"
      touch "$stamp" "${stamp/installed-${extra:-core}-/installed-core-}"
    fi
  fi
  export PATH=$home/bin:$PATH PYSPARK_PYTHON=${PYSPARK_PYTHON:-$home/bin/python}
}

need_java() {
  local private=$home/java/lib/jvm versions='17|21'
  compgen -G "${SPARK_HOME:-}/jars/spark-core_*-3.*" >/dev/null && versions=17 # Its Arrow fails on 21.
  if [[ ! -x $private/bin/java ]]; then
    "${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | grep -E "version \"($versions)[.\"]" >/dev/null && return
    say "no Java ${versions/|/ or } was found: installing OpenJDK 17 from conda-forge into $home/java"
    install_from_conda_forge "$home/java" 'openjdk 17.*' || exit
  fi
  export JAVA_HOME=$private PATH=$private/bin:$PATH
}

# The tests of object stores run against this server, on loopback.
need_minio() {
  [[ -x $home/minio/bin/minio ]] && return
  say "installing MinIO from conda-forge into $home/minio"
  install_from_conda_forge "$home/minio" 'minio-server >=2025' || exit
}

# A job that goes to a Spark Connect server needs its client, and no Java unless spark-submit has options to read.
prepare_for_job() {
  if [[ -n ${SPARK_REMOTE:-} || " $* " == *" --remote"[\ =]* ]]; then
    prepare connect
    [[ $1 == -* ]] || return 0
  else
    prepare
  fi
  need_java
}
