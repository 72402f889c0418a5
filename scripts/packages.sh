# Sourced by the other scripts. The names are those of Debian and Ubuntu.
build_packages=(
  g++ cmake ninja-build
  libboost-dev libboost-program-options-dev libhwy-dev libssl-dev nlohmann-json3-dev
  libzip-dev libgtest-dev libgmock-dev librapidcheck-dev libkissfft-dev
)

# Installs those of its arguments that are missing, or on another system lists them.
install_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. These are needed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || {
      echo "That takes root, and there is no sudo. As root: apt-get install ${missing[*]}" >&2
      exit 2
    }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
