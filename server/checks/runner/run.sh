# shellcheck shell=sh
# Runs a command so that its test runners report each result, and collects those reports.
#
# Arguments: pairs of a helper file's name and text, then `--`, then the command. All that the command
# prints goes to stdout. The reports go to stderr, each after a record separator and its file's name.

scratch=$(mktemp -d) || exit 3
mkdir "$scratch/results"
while [ "$1" != -- ]; do
  printf %s "$2" >"$scratch/$1"
  shift 2
done
shift

# The shell of Git for Windows has paths of its own, which other programs do not know.
native=$scratch separator=:
# shellcheck disable=SC3028
case ${OSTYPE-} in msys* | cygwin*) native=$(cygpath -m "$scratch") separator=';' ;; esac

export REIN_RESULTS="$native/results"
if [ -f "$scratch/rein_report.py" ]; then
  export PYTHONPATH="$native${PYTHONPATH:+$separator$PYTHONPATH}"
  export REIN_OUTER_ADDOPTS="${PYTEST_ADDOPTS-}"
  reporting="-p rein_report -o 'cache_dir=$native/cache'"
else
  reporting="'--junitxml=$REIN_RESULTS/pytest.xml' -o junit_family=xunit1"
fi
export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} $reporting -rfEs --maxfail=0 --continue-on-collection-errors"
if [ -f "$scratch/preload.cjs" ]; then
  export NODE_OPTIONS="--require \"$native/preload.cjs\" ${NODE_OPTIONS-}"
fi

: >"$scratch/started"
"$@" 2>&1
status=$?

{
  find "$scratch/results" -type f
  [ -f "$scratch/rein_report.py" ] ||
    find . \( -name .git -o -name node_modules -o -name site-packages -o -name incremental -o -name .fingerprint \) \
      -prune -o -type f \( -name '*.xml' -o -name '*.sarif' -o -name '*.sarif.json' \) -print
} 2>/dev/null | sort | while IFS= read -r file; do
  # shellcheck disable=SC3013
  [ "$file" -ot "$scratch/started" ] && continue
  case $file in *.xml) grep -q '<testsuite' "$file" || continue ;; esac
  printf '\036%s\n' "${file#"$scratch"/}"
  cat "$file"
done >&2

rm -rf "$scratch"
exit "$status"
