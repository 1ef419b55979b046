#!/usr/bin/env bash
# Install the last commit into empty environments, from a wheel and from a git URL, and use it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
uv="$root/.venv/bin/uv"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" clone
"$uv" build --quiet --python "$root/.venv/bin/python" --out-dir dist clone  # The wheel is made from the sdist.

for source in dist/*.whl "git+file://$scratch/clone"; do
  echo "Installing $source"
  rm -rf env demo report lab
  "$uv" venv --quiet --python "$root/.venv/bin/python" env
  "$uv" pip install --quiet --python env --constraint clone/constraints.txt "$source"
  env -u PYTHONDONTWRITEBYTECODE env/bin/swarmeval demo
  env/bin/swarmeval report clone/data/simulated/attempts.csv
  env/bin/swarmeval lab --copy-only
  test -s lab/tour.ipynb
done
