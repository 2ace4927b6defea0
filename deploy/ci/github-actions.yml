# An example for .github/workflows/, with the models in models/. It expects the repository variables OPKILN_SERVER
# (HOST:PORT, for gRPC over TLS) and OPKILN_URL (the page's), and a token with write rights in the secret OPKILN_TOKEN.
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
  OPKILN_URL: ${{ vars.OPKILN_URL }}
  OPKILN_TLS: "1"
  OPKILN_TOKEN: ${{ secrets.OPKILN_TOKEN }}
  OPKILN_AUTHOR: ${{ github.actor }}
  PRODUCT: camera

jobs:
  opkiln:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      - name: Install the client that matches the server
        run: |
          curl -fsS -H "Authorization: Bearer $OPKILN_TOKEN" -o "$RUNNER_TEMP/opkiln" "$OPKILN_URL/client/opkiln"
          chmod +x "$RUNNER_TEMP/opkiln"
          echo "$RUNNER_TEMP" >>"$GITHUB_PATH"

      - name: Check that the models run on every library in the field
        if: github.event_name == 'pull_request'
        run: opkiln check --live-releases "$PRODUCT" --markdown "$GITHUB_STEP_SUMMARY" models

      # The upload fails if another has landed since this commit was seen to be the newest.
      - name: Make the product match the branch
        if: github.event_name == 'push' && github.ref_type == 'branch'
        run: |
          for tries_left in 2 1 0; do
            revision=$(opkiln revision --product "$PRODUCT")
            newest=$(git ls-remote --exit-code origin "$GITHUB_REF")
            [ "$(echo "$newest" | cut -f1)" = "$GITHUB_SHA" ] || break
            opkiln upload --product "$PRODUCT" --sync --expect-revision "$revision" --label "commit=$GITHUB_SHA" models && break
            [ "$tries_left" != 0 ]
          done

      # A release takes this commit's files, whatever the product holds by now. An artifact keeps no execute bits,
      # so it is a tar file.
      - name: Release
        if: github.event_name == 'push' && github.ref_type == 'tag'
        run: |
          opkiln release create "$PRODUCT@$GITHUB_REF_NAME" --target x86-64-v3 --label "commit=$GITHUB_SHA" models
          opkiln release download "$PRODUCT@$GITHUB_REF_NAME" -o libopkiln
          tar -cf libopkiln.tar libopkiln

      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push' && github.ref_type == 'tag'
        with:
          name: libopkiln
          path: libopkiln.tar
