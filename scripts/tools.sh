# shellcheck shell=bash
# Source this to put nvcc, and whatever scripts/install-dependencies has fetched, on PATH.
tools=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.tools
export PATH=$tools/python/bin:$PATH:/usr/local/cuda/bin:$tools/cuda/bin
