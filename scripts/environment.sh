# Sourced by submit.sh: a private Python environment at pinned versions, with Java if the machine has none.
# NEARSYN_HOME moves it from .venv. NEARSYN_PYTHON names the Python to make it with or, if that one already
# has nearsyn-spark, to use as it is.

say() { echo "nearsyn: $*" >&2; }
fail() { say "$*"; exit 2; }

find_python() {
  local candidate
  for candidate in ${NEARSYN_PYTHON:-python3 python3.13 python3.12 python3.11}; do
    "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$candidate" && return
  done
  fail "Python 3.11 or later is needed, and none was found"
}

install() { "$home/bin/python" -m pip install --quiet --disable-pip-version-check -c "$root/conf/pins.txt" "$@" >&2; }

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
      install --editable "$root${extra:+[$extra]}" || exit
      touch "$stamp" "${stamp/installed-${extra:-core}-/installed-core-}"
    fi
  fi
  export PATH=$home/bin:$PATH PYSPARK_PYTHON=${PYSPARK_PYTHON:-$home/bin/python}
}

need_java() {
  local private=$home/java/lib/jvm
  if [[ ! -x $private/bin/java ]]; then
    "${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | grep -E 'version "(17|21)[."]' >/dev/null && return
    say "no Java 17 or 21 was found: installing OpenJDK 17 from conda-forge into $home/java"
    install py-rattler && python "$root/scripts/install_java.py" "$home/java" || exit
  fi
  export JAVA_HOME=$private PATH=$private/bin:$PATH
}
