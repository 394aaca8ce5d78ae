#!/usr/bin/env bash
# bash setup.sh                 make .venv with LiveK12Bench in it
# bash setup.sh demo            set up, then run `livek12bench demo`: a small model, and no API key
# bash setup.sh test [ARGS]     set up, then run the tests; ARGS go to pytest
# bash setup.sh EXTRA...        set up with extras: local, pdf, polymath, ray, typeset, tensorboard, wandb, mlflow, dev
# PYTHON names the interpreter to use.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

TORCH=torch==2.13.0

fail() { echo "error: $*" >&2; exit 2; }
pip_install() { "$python" -m pip install --disable-pip-version-check --quiet --no-compile "$@"; }
# Several times faster, but blind to pip's mirrors and proxies, so pip takes over where it fails.
uv_install() { pip_install uv && "$python" -m uv pip install --quiet --system-certs --python "$python" "$@"; }

find_python() {
  for name in ${PYTHON:-python3 python python3.13 python3.12 python3.11 python3.10}; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then echo "$name"; return; fi
  done
  fail "LiveK12Bench needs Python 3.10 or later. Install it, or name it in PYTHON."
}

make_venv() {
  python=.venv/bin/python
  [[ $OSTYPE == msys* || $OSTYPE == cygwin* ]] && python=.venv/Scripts/python
  [[ -f .venv/made && -x $python ]] && return
  local base; base=$(find_python)
  "$base" -m venv .venv || fail "$base cannot make a virtual environment. On Debian: apt install python3-venv"
  touch .venv/made
}

# Linux's default torch comes with several GB of CUDA libraries, which only an NVIDIA card can use.
install_torch() {
  "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))' && return
  if [[ $OSTYPE == linux* ]] && ! nvidia-smi >/dev/null 2>&1; then
    echo "Installing torch for the CPU ..."
    pip_install "$TORCH+cpu" 2>/dev/null && return
    uv_install --torch-backend cpu "$TORCH" && return
    echo "No CPU build of torch was found, so the larger default one is installed." >&2
  fi
}

# On every core, where pip uses one. The extras' large packages are left for Python to compile as it imports them.
compile_dependencies() {
  local packages; packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  local skipped='[/\\](tests?|site-packages[/\\](torch\w*|transformers|sympy|networkx|ray|scipy|mypyc?|playwright|onnxruntime|cv2|reportlab|pptx|pypdf|shapely|pip|setuptools))[/\\]'
  "$python" -W ignore -m compileall -qq -j 0 -x "$skipped" "$packages" || true  # some packages ship files that are not valid Python
}

install() {
  local extra=$1 stamp=.venv/installed-$1 wanted
  wanted="$PWD $(cksum < pyproject.toml)"
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  [[ $extra == local || $extra == dev ]] && install_torch
  echo "Installing LiveK12Bench ($extra) into .venv; the first time takes a few minutes ..."
  case $extra in
    core) pip_install -e . ;;
    dev) uv_install -e ".[dev]" || pip_install -e ".[dev]" ;;
    *) pip_install -e ".[$extra]" ;;
  esac
  compile_dependencies
  echo "$wanted" | tee .venv/installed-core > "$stamp"
}

set_up() {
  make_venv
  for extra in "$@"; do install "$extra"; done
  "$python" -m compileall -q evaluate analyze
}

case ${1:-} in
  demo)
    set_up local
    "${python%python}livek12bench" demo "${@:2}"
    ;;
  test)
    set_up dev
    "$python" -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder "${@:2}"
    ;;
  -h | --help) sed -n '2,6s/^# //p' setup.sh ;;
  *)
    for extra in "$@"; do
      [[ $extra =~ ^(local|pdf|polymath|ray|typeset|tensorboard|wandb|mlflow|dev)$ ]] || fail "'$extra' is unknown. See: bash setup.sh --help"
    done
    set_up "$@" core
    echo "Ready. Try: bash setup.sh demo, or python evaluate/solve.py --help"
    ;;
esac
