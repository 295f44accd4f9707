# shellcheck shell=sh
# Runs the javac command in "$@" on every source that belongs to no Maven or Gradle build, and lists them.

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/classes"

find . \( -name '.?*' -o -name node_modules \) -prune -o -type f \
  \( -name '*.java' -o -name '*.jar' -o -name pom.xml -o -name '*.gradle' -o -name '*.gradle.kts' \) -print >"$scratch/found"
awk '
  NR == FNR { if (sub(/\/(pom\.xml|(build|settings)\.gradle(\.kts)?)$/, "")) builds[$0] = 1; next }
  { for (folder = $0; sub(/\/[^\/]*$/, "", folder); ) if (folder in builds) next; print }
' "$scratch/found" "$scratch/found" | sort >"$scratch/own"
grep '\.java$' "$scratch/own" >"$scratch/sources" || exit 0
sed 's/^/compiled: /' "$scratch/sources"
sed 's/[\\"]/\\&/g; s/.*/"&"/' "$scratch/sources" >"$scratch/arguments"

# No folder of the project is on the class path, where an old class file would stand in for a deleted source.
jars=$(grep -E '/libs?/.*\.jar$' "$scratch/own" | tr '\n' :)
"$@" -d "$scratch/classes" -classpath "$jars$scratch/classes" "@$scratch/arguments"
