#!/bin/sh
# make_venv.sh FOLDER [PYTHON]: a virtual environment, on Python 3.11 if one can be had.
# That is the newest for which PyBullet has a wheel. On later ones pip compiles it.
set -u
venv=$1 chosen=${2:-}

first_python() {
    for python in python3.11 python3 python3.12 python3.13 python3.14 python; do
        "$python" -c "import sys; sys.exit(not sys.version_info[:2] $1 (3, 11))" 2>/dev/null &&
            echo "$python" && return
    done
    return 1
}

# Any Python will do to install uv, in a folder that is thrown away.
through_uv() {
    echo "There is no Python 3.11 here, so uv is fetching one."
    scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT
    uv=$(command -v uv) || {
        uv=$scratch/bin/uv
        python3 -m venv "$scratch" && "$scratch/bin/python" -m pip install --quiet uv
    } >/dev/null 2>&1 || return 1
    "$uv" venv --quiet --seed --no-project --python 3.11 "$venv"
}

if [ -z "$chosen" ] && ! chosen=$(first_python ==); then
    through_uv && exit
    chosen=$(first_python ">") || {
        echo "Plate Patrol needs Python 3.11 or newer, or uv. Install one, and run make again." >&2
        exit 1
    }
    echo "That failed, so $chosen will compile PyBullet. It takes a C++ compiler and ten minutes."
fi
"$chosen" -m venv "$venv" || {
    echo "Could not make $venv. On Debian or Ubuntu, install python3-venv." >&2
    exit 1
}
