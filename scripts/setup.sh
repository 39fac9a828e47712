# shellcheck shell=bash
# What the project needs from a machine, and how to get it. The other scripts source this file.
# Everything here prints to standard error and leaves standard input alone.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cache=${XDG_CACHE_HOME:-${HOME:-$root}/.cache}/joulectl

# shellcheck disable=SC2034 # the scripts that source this file use them
{
  build_packages=(
    g++ cmake ninja-build pkgconf
    libcctz-dev libcli11-dev libcrypt-dev libcurl4-openssl-dev libeigen3-dev libexpected-dev
    libfmt-dev libgnutls28-dev libhwy-dev libisal-dev libjs-chart.js libmicrohttpd-dev
    libncurses-dev libprotozero-dev libspdlog-dev libsqlite3-dev libutf8proc-dev
    libxlsxwriter-dev libyaml-cpp-dev nlohmann-json3-dev
    zlib1g-dev # libxlsxwriter-dev links with it, and does not depend on it
  )
  test_packages=(
    "${build_packages[@]}"
    libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev
    chromium chromium-driver poppler-utils python3-selenium
    faketime groff-base openssl procps python3 python3-pytest python3-pytest-xdist python3-yaml tmux
    python3-jsonschema python3-openpyxl tzdata zsh
  )
  # The tests mostly wait, so three files run at a time. On a cluster, each worker has its own.
  side_by_side=(--numprocesses=3 --dist=loadfile)
  lint_packages=(
    "${test_packages[@]}"
    ccache clang-format-19 clang-tidy-19 git mypy shellcheck
  )
}

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 3
}

have() { command -v "$1" >/dev/null; }

version() { sed -n 's/^  VERSION //p' "$root/CMakeLists.txt"; }

apt_as_root() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@")
  if ((EUID != 0)); then
    have sudo || die "there is no sudo here; as root, run: apt-get $*"
    command=(sudo "${command[@]}")
  fi
  "${command[@]}" </dev/null >&2
}

# install_packages NAME...: installs those that are missing.
install_packages() {
  if ! have apt-get || ! have dpkg-query; then
    [[ -e $root/build/joulectl ]] ||
      say "without apt nothing is installed for you; you need your system's versions of: $*"
    return 0
  fi
  local package installed missing=()
  installed=$(dpkg-query -W -f '${db:Status-Status}:${Package} ' "$@" 2>/dev/null) || true
  for package; do
    [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing with apt: ${missing[*]}"
  ((EUID == 0)) || say "that needs root, so it goes through sudo"
  apt_as_root update || say "could not refresh the package lists; trying with the old ones"
  apt_as_root install -y --no-install-recommends "${missing[@]}" ||
    die "could not install them; the names are those of Debian 12"
}

# unpack_package NAME: puts the programs of a Debian package first on PATH. It is for packages whose
# installation would start a service, or replace another that the machine relies on.
unpack_package() {
  local name=$1 home=$cache/$1
  PATH=$home/usr/bin:$home/usr/sbin:$home/bin:$PATH
  [[ ! -d $home ]] || return 0
  have apt-get || die "the tests need Debian's package $name, and there is no apt here"

  say "unpacking Debian's $name into $home"
  rm -rf "$home.part"
  mkdir -p "$home.part"
  (
    cd "$home.part" || exit
    download() { apt-get -qq -o APT::Sandbox::User=root download "$name"; }
    download 2>/dev/null || { apt_as_root update && download; } || exit
    dpkg-deb --extract "$name"_*.deb . && rm "$name"_*.deb
  ) </dev/null >&2 || die "could not fetch the package $name"
  mv "$home.part" "$home"
}

debian_mirror() {
  local mirrors
  # shellcheck disable=SC2016 # apt expands it
  mirrors=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm')
  [[ $mirrors ]] || die "apt knows no mirror of Debian 12 here; run apt-get update"
  echo "${mirrors%%$'\n'*}"
}

# Puts prometheus and promtool on PATH.
provide_prometheus() {
  if have prometheus && have promtool; then return 0; fi
  unpack_package prometheus
}

# Puts victoria-metrics on PATH.
provide_victoria_metrics() { have victoria-metrics || unpack_package victoria-metrics; }

# Puts ruff on PATH. Debian 12 has none.
provide_ruff() {
  PATH=$cache/ruff/bin:$PATH
  if have ruff; then return 0; fi
  have micromamba || die "put ruff on PATH, or micromamba to install it with"
  say "installing ruff from conda-forge into $cache/ruff"
  micromamba create -q -y -p "$cache/ruff" -c conda-forge ruff </dev/null >&2
}

# Puts llama-server on PATH, and nothing else of its environment. Debian 12 has none.
provide_llama() {
  local home=$cache/llama
  PATH=$home/path:$PATH
  if have llama-server; then return 0; fi
  have micromamba || die "put llama.cpp's llama-server on PATH, or micromamba to install it with"
  say "installing llama.cpp from conda-forge into $home"
  micromamba create -q -y -p "$home" -c conda-forge 'llama.cpp=*=cpu*' </dev/null >&2
  mkdir -p "$home/path"
  ln -sf ../bin/llama-server "$home/path/"
}

# configure release|test: makes sure that build/ can build what that preset does. The test preset
# builds the same binary and more, so a folder that has it is never turned back.
configure() {
  local preset=$1 settings=$root/build/CMakeCache.txt options=()
  have cmake || die "cmake 3.25 or later is needed"
  if ! grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$settings"; then
    options=(--fresh) # a new checkout, or one that has moved
  elif [[ -e $root/build/build.ninja ]]; then
    if [[ $preset == release ]] || grep -qx JOULECTL_TESTS:BOOL=ON "$settings"; then return 0; fi
  fi
  say "configuring $root/build"
  cmake -S "$root" --preset "$preset" "${options[@]}" --log-level=WARNING </dev/null >/dev/null ||
    die "could not configure the build"
}

# build release|test TARGET: silent if there is nothing to do. Concurrent callers take turns.
build() {
  mkdir -p "$root/build"
  # shellcheck disable=SC2094 # the folder is opened only to be locked
  {
    flock 9
    configure "$1"
    cmake --build "$root/build" --target "$2" </dev/null 2>&1 9<&- |
      sed -uE '/Re-checking globbed|^-- GLOB mismatch|^ninja: no work to do/d' >&2 ||
      die "the build failed"
  } 9<"$root/build"
}
