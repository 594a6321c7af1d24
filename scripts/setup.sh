# Shared by the scripts, which source it: installs what is missing, and builds into build/install.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
prefix=$build/install
cache=${MLEAK_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mleak-tests}
machine=$(uname -m)
platform=linux-${machine/x86_/} # conda's name for it

libraries=(libunwind-dev libdw-dev libglib2.0-dev libjansson-dev libiberty-dev zlib1g-dev libzstd-dev libisal-dev
    libcurl4-openssl-dev libexpat1-dev libssl-dev libevent-dev libcmocka-dev)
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

# Debian 12 has no zlib-ng, which the wheel writes GZIP with. This lets the next build do so too.
find_zlib_ng() {
    command -v micromamba >/dev/null || return 0
    environment zlib-ng from_conda zlib-ng
    export PKG_CONFIG_PATH=${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$cache/zlib-ng/lib/pkgconfig
}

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

# The requirements are arguments, so that a change of one makes the environment again.
tools_environment() {
    local requirements
    mapfile -t requirements <"$root/tests/requirements.txt"
    environment tools from_pypi "${requirements[@]}"
}

# All environments share its cache of packages.
locked_micromamba() (
    lock micromamba
    micromamba "$@"
)

from_conda() {
    locked_micromamba create -y -p "$1" -c conda-forge "${@:2}"
}

# PyTorch is conda-forge's, since PyPI's brings gigabytes of CUDA. Arguments: folder, conda's, --, PyPI's.
from_conda_and_pypi() {
    local folder=$1 packages=()
    while shift && [[ $1 != -- ]]; do packages+=("$1"); done
    from_conda "$folder" pip "${packages[@]}" && "$folder/bin/python" -m pip install "${@:2}"
}

# Adds packages to another environment's, and leaves that one as it is. Arguments: folder, the other's name, PyPI's.
on_top_of() {
    "$cache/$2/bin/python" -m venv --system-site-packages "$1" && "$1/bin/python" -m pip install "${@:3}"
}

# TensorFlow 1.13.1 asks for an estimator package that it does not need here and that may be unavailable, so it
# is installed by its address, past the solver. Arguments: folder, Python, build.
tensorflow1() {
    local url
    from_conda "$1" "python=$2" 'numpy<1.20' 'protobuf<3.20' 'absl-py<0.11' six astor gast termcolor \
        keras-applications keras-preprocessing &&
        url=$(locked_micromamba search -c conda-forge "tensorflow=1.13.1=$3" --json |
            python3 -c 'import json, sys; print(json.load(sys.stdin)["result"]["pkgs"][0]["url"])') &&
        locked_micromamba install -y -p "$1" "$url"
}

# Unpacks Debian's packages into a folder. Installing a server would also start it.
from_debian() (
    mkdir -p "$1" && cd "$1" || return
    apt-get download "${@:2}" || return
    for package in ./*.deb; do
        dpkg-deb --extract "$package" . && rm "$package" || return
    done
)

# For the tests of `mleak export`, which are skipped where apt knows no such packages.
prometheus_environment() {
    local packages=(prometheus prometheus-node-exporter)
    apt-cache show "${packages[@]}" &>/dev/null || return 0
    # Later releases give promtool a package of its own.
    [[ $(apt-cache depends prometheus) != *promtool* ]] || packages+=(promtool)
    environment prometheus from_debian "${packages[@]}"
}

# Makes what a program's `Needs:` line names. CI makes all but postgres.
named_environment() {
    command -v micromamba >/dev/null || fail "The environment '$1' needs micromamba on PATH."
    case $1 in
    python3.12) environment python3.12 from_conda python=3.12 ;;
    torch) environment torch from_conda python=3.12 pytorch-cpu=2.13 numpy ;;
    data) environment data from_conda python=3.12 pyarrow h5py=3.16 ;;
    tf2) environment tf2 from_conda python=3.12 'tensorflow=2.19.1=cpu*' ;;
    tf1) environment tf1 tensorflow1 3.7 py37_0 ;;           # its gfile cache leaks
    tf1-gcc4) environment tf1-gcc4 tensorflow1 3.6 py36_0 ;; # the same source from another compiler does not
    # It finds its files by a path that is fixed at installation, and its user may not reach the cache.
    postgres) environment postgres from_conda --relocate-prefix /opt/env python=3.12 postgresql=18.6 ;;
    jobs)
        environment jobs from_conda_and_pypi python=3.12 pytorch-cpu=2.13 numpy=2.5 -- \
            transformers==5.27.1 accelerate==1.16.0 lightning==2.6.6 torchmetrics==1.9.0 tqdm==4.70.2 \
            pandas==3.1.2 scikit-learn==1.10.0 jax==0.12.2 onnx==1.24.0 onnxruntime==1.32.0 \
            aiohttp==3.14.5 fastapi==0.169.1 uvicorn==0.58.0
        ;;
    storage)
        named_environment jobs
        environment storage on_top_of jobs datasets==5.2.0 pyarrow==27.0.0 safetensors==0.8.0 tfrecord==1.14.6
        ;;
    tf2-storage)
        named_environment tf2
        environment tf2-storage on_top_of tf2 'etils[epath]==1.15.0'
        ;;
    store-peers) environment store-peers from_pypi obstore==0.12.1 s3fs==2026.9.0 pyarrow==27.0.0 ;;
    notebook)
        environment notebook from_conda_and_pypi python=3.12 -- \
            ipython==9.19.1 ipykernel==7.4.0 nbclient==0.11.0 numpy==2.5.4 pandas==3.1.2 joblib==1.6.0 \
            polars==2.2.0 tokenizers==0.23.3 matplotlib==3.11.2
        ;;
    *) fail "There is no environment named '$1'." ;;
    esac
}
