# shellcheck shell=sh
# Runs the Maven command in "$@", and then lists the sources that it compiled.

maven=$1
shift
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

# The wrapper would go online for a Maven that it lacks, so the one that it has unpacked is run directly.
version=$(sed -n 's|^distributionUrl.*/\(.*\)-bin\..*|\1|p' .mvn/wrapper/maven-wrapper.properties 2>/dev/null)
dists=${MAVEN_USER_HOME:-$HOME/.m2}/wrapper/dists
for unpacked in "$dists/$version"/*/bin/mvn "$dists/$version-bin"/*/*/bin/mvn; do
  [ -n "$version" ] && [ -f "$unpacked" ] && maven=$unpacked
done
case $maven in *mvnw)
  echo "The wrapper's Maven is not downloaded yet" >&2
  exit 1
  ;;
esac

# The user's settings.xml is hidden. Rein passes on the part that is no secret.
if [ -n "${REIN_MAVEN_SETTINGS-}" ]; then
  printf '%s\n' "$REIN_MAVEN_SETTINGS" >"$scratch/settings.xml"
  set -- --settings "$scratch/settings.xml" "$@"
fi

# Maven notes which repository each artifact came from, and refuses one from a repository that only
# the hidden settings name. Under another file name, it finds no such notes.
{
  "$maven" -Dstyle.color=never -Daether.offline.protocols=file \
    -Daether.enhancedLocalRepository.trackingFilename=_rein.repositories \
    -Daether.lrm.enhanced.trackingFilename=_rein.repositories "$@" 2>&1
  echo $? >"$scratch/status"
} | tee "$scratch/output"
status=$(cat "$scratch/status")

case " $* " in
*" test-compile "*)
  echo
  # `target` starts empty, so these lists are from this run.
  find . -name inputFiles.lst -path '*/target/maven-status/*' -exec awk '{ print "compiled: " $0 }' {} +
  ;;
*)
  # Surefire was told to go on after a failure, and then Maven exits with 0.
  failure='for the individual test results|There was a timeout|SurefireBooterForkException'
  if grep -Eq "$failure" "$scratch/output" ||
    find . -path '*/target/surefire-reports/TEST-*.xml' -exec grep -El '<testsuite .*(failures|errors)="[1-9]' {} + | grep -q .; then
    status=1
  fi
  ;;
esac
exit "$status"
