# An example for .github/workflows/. It expects a runner that has `opkiln` and reaches the server, the models
# in models/, the server's address in the repository variable OPKILN_SERVER, and a token with write rights in
# the secret OPKILN_TOKEN.
name: models

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

env:
  OPKILN_SERVER: ${{ vars.OPKILN_SERVER }}
  OPKILN_TOKEN: ${{ secrets.OPKILN_TOKEN }}
  OPKILN_AUTHOR: ${{ github.actor }}
  PRODUCT: camera

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Check that the models run on every library in the field
        run: opkiln check --live-releases "$PRODUCT" --markdown "$GITHUB_STEP_SUMMARY" models

  library:
    if: github.event_name == 'push'
    runs-on: self-hosted
    # A release freezes what was last uploaded, so these jobs take turns.
    concurrency: opkiln-camera
    steps:
      - uses: actions/checkout@v4
      - run: opkiln upload --product "$PRODUCT" --sync --label "commit=$GITHUB_SHA" models
      - if: github.ref_type == 'branch'
        run: opkiln build --product "$PRODUCT" --verify -o libopkiln
      - if: github.ref_type == 'tag'
        run: |
          opkiln release create "$PRODUCT@$GITHUB_REF_NAME" --target x86-64-v3 --label "commit=$GITHUB_SHA"
          opkiln release download "$PRODUCT@$GITHUB_REF_NAME" -o libopkiln
      - uses: actions/upload-artifact@v4
        with:
          name: libopkiln
          path: libopkiln
