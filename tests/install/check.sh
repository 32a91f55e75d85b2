#!/usr/bin/env bash
# Runs the main job from each kind of installation, in a scratch folder outside the checkout.
# `./dev installs` makes the packages and calls this.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH LD_LIBRARY_PATH

# main_job PROGRAM
main_job() {
  "$1" synth scan.tif --size 2000x1500 --overwrite --quiet
  "$1" filter scan.tif -o out.h5 -f gaussian:sigma=2 --overwrite --quiet
  "$1" verify scan.tif out.h5
}

# with_pip FOLDER REQUIREMENT
with_pip() {
  python3 -m venv "$1"
  "$1/bin/pip" install -q --disable-pip-version-check "$2"
  main_job "$1/bin/halotile"
  "$1/bin/python" -c "import halotile; halotile.filter('scan.tif', '$1.h5', ['gaussian:sigma=2'])"
  "$1/bin/halotile" verify scan.tif "$1.h5"
}

echo "The wheel"
with_pip wheel "$root"/dist/*.whl

echo "pip from git, which builds the last commit"
CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache) CCACHE_BASEDIR=$scratch TMPDIR=$scratch \
  with_pip source "git+file://$root"

echo "The Debian package, unpacked so that this machine stays as it is"
package=("$root"/dist/halotile_*.deb)
apt-get install --simulate --quiet "${package[0]}" | grep '^Inst halotile'
dpkg-deb --extract "${package[0]}" deb
main_job deb/usr/bin/halotile
grep -q 'HALOTILE FILTER' deb/usr/share/man/man1/halotile.1
# shellcheck disable=SC2016
PATH=$scratch/deb/usr/bin:$PATH bash -c '. deb/usr/share/bash-completion/completions/halotile
  COMP_WORDS=(halotile filter --bor) COMP_CWORD=2
  _halotile halotile --bor filter
  [[ ${COMPREPLY[*]} == --border ]]'

echo "find_package, with the examples of docs/cpp.md"
cmake --install "$root/build" --prefix prefix >/dev/null
mkdir example
# code LANGUAGE: the page's blocks in that language.
code() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$root/docs/cpp.md"; }
code cmake >example/CMakeLists.txt
code cpp >example/main.cpp
cmake -S example -B example/build -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build example/build >/dev/null
rm out.h5
example/build/example
prefix/bin/halotile verify scan.tif out.h5
