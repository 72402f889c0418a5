# Sourced by the scripts that need ./build. Moves to the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
  echo "$0: $*" >&2
  exit 1
}

step() { echo "== $* (at $SECONDS s)"; }

# Activates build-venv, with these packages in it.
use_packages() {
  [[ -x build-venv/bin/pip ]] || python3 -m venv build-venv
  source build-venv/bin/activate
  pip install --quiet --no-compile "$@"
}

[[ -f build/CMakeCache.txt ]] || fail "./build is missing; run scripts/build first"
source scripts/packages.sh
install_packages git python3-dev python3-venv
