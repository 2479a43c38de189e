# Sourced by the other scripts: moves to the project's folder and activates .venv, making it if need be.

cd "$(dirname "$0")/.."

step() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'Error: %s\n' "$*" >&2; exit 1; }

find_python() {
    for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    fail "Python 3.11 or newer is needed, and none is on the PATH."
}

# Installs a requirements file, unless this very file was installed before.
install_requirements() {
    cmp -s "$1" ".venv/installed-$1" && return
    step "Installing the Python packages in $1 (a minute or two, once)"
    python -m pip install --disable-pip-version-check --no-deps --no-compile --requirement "$1" >&2 ||
        fail "pip could not install $1; its reason is above."
    cp "$1" ".venv/installed-$1"
}

if ! .venv/bin/python -c 'import pip' 2>/dev/null; then
    python=$(find_python)
    step "Making a Python environment in .venv"
    "$python" -m venv --clear .venv ||
        fail "Python could not make an environment. On Debian and Ubuntu, install python3-venv."
fi
# The clone is not installed in .venv, so pip makes no `aivax` command for it.
if [ ! -e .venv/bin/aivax ]; then
    cat >.venv/bin/aivax <<'END'
#!/bin/sh
bin=$(dirname "$0")
PYTHONPATH="$(cd "$bin/../.." && pwd)" exec "$bin/python" -m aivax_app "$@"
END
    chmod +x .venv/bin/aivax
fi
export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"
# Packages are installed uncompiled, to save a minute; without a cache of bytecode every start would be slow.
unset PYTHONDONTWRITEBYTECODE
