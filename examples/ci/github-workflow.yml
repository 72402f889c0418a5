# Copy to .github/workflows/rngcheck.yml. It takes rngcheck from a submodule at third_party/rngcheck,
# and runs the audits in tests/. requirements.txt has your own packages.
name: rngcheck
on: [push, pull_request]

defaults:
  run:
    shell: bash

jobs:
  cpu:
    runs-on: ubuntu-latest
    container: debian:13
    env:
      TRITON_INTERPRET: "1"
    steps:
      - run: apt-get update && apt-get install -y git
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Install
        run: &install |
          source third_party/rngcheck/scripts/packages.sh
          install_packages "${build_packages[@]}" python3-dev python3-venv
          python3 -m venv .venv
          .venv/bin/pip install './third_party/rngcheck[pytest]' -r requirements.txt
      - name: Audit
        run: .venv/bin/pytest tests -rs --junitxml=audits.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: audits-cpu
          path: audits.xml

  gpu:
    # A machine of your own, with the driver and CUDA 12.4 or later.
    runs-on: [self-hosted, linux]
    # A pull request from a fork must not run there.
    if: github.event_name == 'push'
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Install
        run: *install
      - name: Audit
        run: .venv/bin/pytest tests -rs --junitxml=audits.xml --rngcheck-require-gpu
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: audits-gpu
          path: audits.xml
