#!/usr/bin/env bash
# usage: fetch_slurm.sh SUITE FOLDER [PACKAGE…]
#
# Unpacks the Slurm of one of Debian's suites, with that suite's own libraries, for the broker's
# tests. Nothing is installed: for another suite than this machine's, apt gets private lists from
# the mirror that this machine uses.
set -euo pipefail

fail() { printf 'fetch_slurm: %s\n' "$*" >&2 && exit 1; }

(($# >= 2)) || fail "name a suite, such as trixie, and a folder"
suite=$1
folder=$(realpath -m "$2")
packages=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libmunge2 libc6 libgcc-s1
  libgcrypt20 libgpg-error0 libhwloc15 libhttp-parser2.9 "${@:3}")

work=$folder.new
rm -rf "$work" && mkdir -p "$work"/{lists/partial,root} && cd "$work"
apt=(apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User=root)
own_suite=$(. /etc/os-release && echo "${VERSION_CODENAME:-}")

download_with_private_lists() {
  local sources mirror keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  # These are the configured sources, whether or not their lists have been downloaded.
  sources=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)')
  mirror=$(awk -v own="$own_suite" '$3 == "main" && ($2 == own || $2 == "stable") {
    print $1; exit }' <<<"$sources")
  [[ -n $mirror && -f $keyring ]] || fail "apt has no mirror of Debian; please install Slurm and MUNGE"
  echo "deb [signed-by=$keyring] $mirror $suite main" >sources.list
  apt+=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$work/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$work"
    -o Dir::Cache::pkgcache=packages.bin)
  for _ in 1 2 3; do
    rm -f ./*.deb
    "${apt[@]}" update --error-on=any && "${apt[@]}" download "${packages[@]}" && return
  done
  fail "apt could not download the Slurm of $suite from $mirror"
}

{ [[ $suite == "$own_suite" ]] && "${apt[@]}" download "${packages[@]}" 2>/dev/null; } ||
  download_with_private_lists

for package in *.deb; do dpkg -x "$package" root; done
rm -rf root/usr/share root/usr/lib/*/gconv "$folder"
mv root "$folder"
rm -r "$work"
