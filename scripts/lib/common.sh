# shellcheck shell=bash
# What the scripts share: where things are, installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$(realpath -m "${SPARSETUNE_BUILD:-$root/build}")
venv=$root/.venv
# shellcheck disable=SC2034 # the scripts use it
groups=(build report train test browser lint bundle fuzz cluster petsc petsc64)

# CUDA's installers leave nvcc off PATH.
if ! command -v nvcc >/dev/null && [[ -x /usr/local/cuda/bin/nvcc ]]; then
    PATH=$PATH:/usr/local/cuda/bin
fi

say() { echo "${0##*/}: $*" >&2; }

die() {
    say "$@"
    exit 2
}

# help_if_asked ARGUMENT... prints the comment at the top of the script for -h and --help.
help_if_asked() {
    if [[ ${1:-} == -h || ${1:-} == --help ]]; then
        sed -n '2,/^[^#]/s/^# \?//p' "$0"
        exit 0
    fi
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]; }

# missing_packages GROUP... prints the system packages that those groups still need.
missing_packages() {
    local group package command
    while read -r group package command; do
        [[ " $* " == *" $group "* ]] || continue
        if [[ -n $command ]] && command -v "$command" >/dev/null; then continue; fi
        # Ubuntu has Chromium only as a snap, so there the page's tests use it if they find it.
        if [[ $group == browser ]] && ! grep -qx ID=debian /etc/os-release; then continue; fi
        is_installed "$package" || echo "$package"
    done <"$root/scripts/requirements/apt.txt"
    if [[ " $* " =~ \ (report|train|test|lint)\  ]] && ! python3 -c 'import ensurepip' 2>/dev/null; then
        echo python3-venv
    fi
}

install_packages() {
    local missing as_root=()
    if ! command -v apt-get >/dev/null; then
        say "no apt-get here, so the system's packages are up to you (see docs/building.md)"
        return
    fi
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "no sudo here; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing with apt-get: ${missing[*]}"
    # One unreachable third-party source fails the update, and need not stop us.
    "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying with the lists at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# A virtual environment has its own path written into it, so a moved one is made again.
make_venv() {
    if [[ -x $venv/bin/python && $(cat "$venv/made-in" 2>/dev/null) == "$root" ]]; then return; fi
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        die "needs Python 3.11 or newer, and python3 is $(python3 --version)"
    say "making the Python environment in $venv"
    rm -f "$venv"/installed-*.txt
    if [[ -f $venv/made-in ]]; then rm -rf "$venv"; fi
    python3 -m venv "$venv"
    echo "$root" >"$venv/made-in"
}

install_python_packages() {
    local group wanted
    for group in "$@"; do
        wanted=$root/scripts/requirements/$group.txt
        [[ -f $wanted ]] || continue
        make_venv
        if cmp -s "$wanted" "$venv/installed-$group.txt"; then continue; fi
        say "installing into .venv: $(paste -sd ' ' "$wanted")"
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$wanted"
        cp "$wanted" "$venv/installed-$group.txt"
    done
}

# set_up GROUP... installs what those groups need and this machine lacks.
set_up() {
    install_packages "$@"
    install_python_packages "$@"
}

# build_project [CMAKE_OPTION...]
build_project() {
    local first_time=()
    if [[ ! -f $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
        first_time=(-G Ninja)
    fi
    cmake -S "$root" -B "$build" "${first_time[@]}" "$@"
    cmake --build "$build" --parallel "${SPARSETUNE_JOBS:-$(nproc)}"
}
