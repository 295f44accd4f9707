# shellcheck shell=bash
# What the release scripts share. Source it from bash.

fail() { echo "$1" >&2; exit 1; }

# wheel_version VERSION
# Prints a Cargo version as Python spells it: 1.2.3-rc.1 becomes 1.2.3rc1.
wheel_version() {
  [[ $1 =~ ^([0-9.]+)(-(alpha|beta|rc)\.([0-9]+))?$ ]] ||
    fail "a wheel cannot have the version $1; use X.Y.Z, alone or with -alpha.N, -beta.N or -rc.N"
  local phase=${BASH_REMATCH[3]/alpha/a}
  echo "${BASH_REMATCH[1]}${phase/beta/b}${BASH_REMATCH[4]}"
}

# needed_glibc BINARY
# Prints the oldest glibc that can load BINARY. The marker for packed relocations came with 2.36.
needed_glibc() {
  LC_ALL=C readelf --version-info --wide "$1" |
    sed -nE 's/GLIBC_ABI_DT_RELR/GLIBC_2.36/; s/.*Name: GLIBC_([0-9]+\.[0-9]+).*/\1/p' |
    sort -V | tail -n 1 | grep . || fail "$1 is not linked with glibc"
}
