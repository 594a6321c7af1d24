# Shared by the scripts, which source it: installs what is missing, and builds into build/install.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
prefix=$build/install
cache=${MLEAK_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mleak-tests}
machine=$(uname -m)
platform=linux-${machine/x86_/} # conda's name for it

libraries=(libunwind-dev libdw-dev libglib2.0-dev libjansson-dev libiberty-dev zlib1g-dev libzstd-dev
    libcurl4-openssl-dev libexpat1-dev libssl-dev libcmocka-dev)
build_packages=(build-essential cmake pkg-config python3 python3-dev "${libraries[@]}")

fail() {
    echo "$*" >&2
    exit 2
}

# Two scripts may be at work at once. The lock is held until the subshell that takes it ends.
lock() {
    mkdir -p "$cache/locks" && exec 9>"$cache/locks/$1" && flock 9
}

install_packages() (
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu; make sure that you have its equivalents of: $*" >&2
        return
    fi
    lock apt
    local missing=() package as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    quietly "${as_root[@]}" apt-get update
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
)

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# Arguments go to cmake.
build_mleak() (
    lock build
    echo "Building into $prefix" >&2
    quietly cmake -S "$root" -B "$build" -DCMAKE_INSTALL_PREFIX="$prefix" "$@"
    quietly cmake --build "$build" --parallel "$(nproc)"
    quietly cmake --install "$build"
)

# unpack_wheel PYTHON FILE FOLDER: installs without pip, which a machine may lack, and sets `prefix`.
unpack_wheel() {
    prefix=$3/mleak/_prefix
    "$1" -m zipfile --extract "$2" "$3" && chmod +x "$prefix/bin/mleak" || fail "$2 is not a wheel of mleak."
}

# environment NAME MAKER ARGUMENT...: runs MAKER FOLDER ARGUMENT..., unless the cache has the result already.
environment() (
    lock "$1"
    local folder=$cache/$1 maker=$2
    shift 2
    [[ $(cat "$folder/.made" 2>/dev/null) != "$maker $*" ]] || return 0
    echo "Making $folder" >&2
    rm -rf "$folder"
    quietly "$maker" "$folder" "$@"
    echo "$maker $*" >"$folder/.made"
)

from_pypi() {
    python3 -m venv "$1" && "$1/bin/pip" install "${@:2}"
}

# All environments share its cache of packages.
locked_micromamba() (
    lock micromamba
    micromamba "$@"
)

from_conda() {
    locked_micromamba create -y -p "$1" -c conda-forge "${@:2}"
}
