name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install the CUDA compiler
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git g++ python3-venv
          python3 -m venv /opt/cuda
          /opt/cuda/bin/pip install 'cuda-toolkit[nvcc,crt,nvvm,cudart,cccl,curand]==13.0.*'
          toolkit=$(echo /opt/cuda/lib/python3*/site-packages/nvidia/cu13)
          ln -s lib "$toolkit/lib64"
          ln -s libcudart.so.13 "$toolkit/lib/libcudart.so"
          echo "$toolkit/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v4
      - run: .ci/run
