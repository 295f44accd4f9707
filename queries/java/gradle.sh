# shellcheck shell=sh
# Runs the Gradle command in "$@", so that it lists the sources that it compiles and reuses no result.

gradle=$1
shift
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# Gradle must write to its home. Where it cannot, it gets another, and only reads the user's dependencies.
home=${GRADLE_USER_HOME:-$HOME/.gradle}
export GRADLE_USER_HOME="$home"
if ! { mkdir -p "$home" && touch "$home/.writable"; } 2>/dev/null; then
  export GRADLE_USER_HOME="$scratch/home" GRADLE_RO_DEP_CACHE="${GRADLE_RO_DEP_CACHE:-$home/caches}"
fi

# The wrapper would go online for a Gradle that it lacks, so the one that it has unpacked is run directly.
version=$(sed -n 's|^distributionUrl.*/\(.*\)\.zip.*|\1|p' gradle/wrapper/gradle-wrapper.properties 2>/dev/null)
for dists in "$home/wrapper/dists" "${GRADLE_RO_DEP_CACHE:-$home/caches}/../wrapper/dists"; do
  for unpacked in "$dists/$version"/*/*/bin/gradle; do
    [ -n "$version" ] && [ -f "$unpacked" ] && gradle=$unpacked
  done
done
case $gradle in *gradlew)
  echo "The wrapper's Gradle is not downloaded yet" >&2
  exit 1
  ;;
esac

cat >"$scratch/init.gradle" <<'GROOVY'
gradle.taskGraph.whenReady { graph ->
    def isListing = gradle.startParameter.taskNames.contains('testClasses')
    graph.allTasks.findAll { isListing && it instanceof JavaCompile }.each { task ->
        task.doFirst { task.source.each { println "compiled: $it" } }
    }
    graph.allTasks.findAll { it instanceof Test }.each { task ->
        task.ignoreFailures = false
        task.testLogging.exceptionFormat = 'full'
        if (task.hasProperty('failFast')) task.failFast = false
        def report = task.reports.junitXml
        if (report.hasProperty('required')) report.required.set(true) else report.enabled = true
    }
}
GROOVY

"$gradle" --init-script "$scratch/init.gradle" --console=plain --rerun-tasks -Dorg.gradle.welcome=never \
  -Dorg.gradle.configuration-cache=false -Dorg.gradle.unsafe.isolated-projects=false -Dorg.gradle.vfs.watch=false "$@"
