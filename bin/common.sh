# shellcheck shell=bash
# Sourced by the scripts in this directory.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
java=${JAVA_HOME:+$JAVA_HOME/bin/}java
proxy_jar=$root/proxy/target/nilwatch.jar
lab_jar=$root/lab/programs/target/nilwatch-lab.jar

need() {
  command -v "$1" >/dev/null && return
  echo "$(basename "$0"): $1 was not found; install $2" >&2
  exit 1
}

# Debian's Node.js works only where it is installed, so unlike the rest it cannot be unpacked without root.
need_node() {
  if ! command -v npm >/dev/null && [[ $EUID -eq 0 ]] && command -v apt-get >/dev/null; then
    { apt-get update && apt-get install --yes --no-install-recommends nodejs npm; } >&2
  fi
  need npm "Node.js 20 or later"
}

# is_stale JAR MODULE...
is_stale() {
  local jar=$1 module inputs=("$root/pom.xml" "$root"/agents/python/{,*/}*.py "$root/agents/node/src")
  shift
  for module; do
    inputs+=("$root/$module/pom.xml" "$root/$module/src/main")
  done
  [[ ! -f $jar || -n $(find "${inputs[@]}" -newer "$jar" -print -quit) ]]
}

# package MODULES FLAG...: silent unless it fails, and never on standard output.
package() {
  local log
  need mvn "Maven 3.8 or later"
  echo "Building nilwatch..." >&2
  if ! log=$(cd "$root" && mvn -B -q -am -Dmaven.test.skip=true -pl "$@" package 2>&1); then
    echo "$log" >&2
    exit 1
  fi
}

# build MODULES JAR...
build() {
  package "$1" -Dnilwatch.skipArchive
  shift
  # Maven leaves a jar alone when its contents would not change.
  touch -c "$@"
}

build_proxy() {
  need "$java" "JDK 17 or later"
  if is_stale "$proxy_jar" agents/java junit proxy; then
    build agents/java,junit,proxy "$proxy_jar"
  fi
}

# run_lab [JVM_OPTION...] MAIN_CLASS ARG...
run_lab() {
  need "$java" "JDK 17 or later"
  if is_stale "$proxy_jar" agents/java proxy || is_stale "$lab_jar" lab/kit lab/programs; then
    build agents/java,proxy,lab/programs "$proxy_jar" "$lab_jar"
  fi
  exec "$java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 "-Dnilwatch.root=$root" -cp "$lab_jar" "$@"
}
