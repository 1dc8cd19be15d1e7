# shellcheck shell=sh
# Sourced by the scripts beside it: builds a Python environment with the locked versions.

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

recent() { "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }

# Prints the first Python 3.11+ on PATH that has the module $1.
python_with() {
    for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if recent "$name" && "$name" -I -c "import $1" 2>/dev/null; then
            command -v "$name"
            return
        fi
    done
    return 1
}

# build_environment FOLDER INSTALL_ARGUMENT...: adds and updates packages, and removes none.
build_environment() (
    folder=$1
    shift
    # From here the paths that installers parse are relative, so spaces in them do no harm.
    cd "$checkout" || exit
    unset PYTHONHOME PYTHONPATH PIP_USER PIP_TARGET PIP_PREFIX PIP_REQUIRE_VIRTUALENV
    python=$folder/bin/python
    if ! recent "$python"; then
        if [ ! -f "$folder/pyvenv.cfg" ] && [ -n "$(ls -A "$folder" 2>/dev/null)" ]; then
            fail "$folder is not a Python environment; move it away and try again"
        fi
        base=$(python_with ensurepip || python_with venv) ||
            fail "Python 3.11 or newer was not found; install it and try again"
        "$base" -m venv --clear --without-pip "$folder" || exit
    fi

    set -- --quiet --constraint requirements.lock "$@"
    if have uv; then
        uv pip install --python "$python" --compile-bytecode --reinstall-package journal "$@"
    elif "$python" -m pip --version >/dev/null 2>&1 || "$python" -m ensurepip >/dev/null 2>&1; then
        "$python" -m pip install --disable-pip-version-check "$@"
    elif base=$(python_with pip); then
        # Debian and Ubuntu ship Python without ensurepip.
        "$base" -m pip --python "$python" install --disable-pip-version-check "$@"
    else
        fail "This Python has no pip; install python3-venv or uv and try again"
    fi || fail "The packages could not be installed; mend the cause above and try again"
)
