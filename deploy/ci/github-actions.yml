# An example for .github/workflows/, with the models in models/. It expects the repository variables OPKILN_SERVER
# (HOST:PORT, for gRPC over TLS) and OPKILN_URL (the page's). It holds no secret: each job signs in as itself, with
# OPKILN_URL as the audience. trust.toml, beside this file, has the server's side.
name: models

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read
  id-token: write

env:
  OPKILN_SERVER: ${{ vars.OPKILN_SERVER }}
  OPKILN_URL: ${{ vars.OPKILN_URL }}
  OPKILN_TLS: "1"
  # GitHub's ID tokens last only minutes, so the client asks for a new one when it needs one.
  OPKILN_TOKEN_COMMAND: >-
    curl -fsS --get --data-urlencode "audience=$OPKILN_URL" -H "Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN"
    "$ACTIONS_ID_TOKEN_REQUEST_URL" | jq -r .value
  OPKILN_AUTHOR: ${{ github.actor }}
  PRODUCT: camera

jobs:
  opkiln:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true

      - name: Install the client that matches the server
        run: |
          token=$(sh -c "$OPKILN_TOKEN_COMMAND")
          curl -fsS -H "Authorization: Bearer $token" -o "$RUNNER_TEMP/opkiln" "$OPKILN_URL/client/opkiln"
          chmod +x "$RUNNER_TEMP/opkiln"
          echo "$RUNNER_TEMP" >>"$GITHUB_PATH"

      # The job's summary gets the report: each release's verdict, and the bytes of the library and the models before
      # and after. The label app-changes lets a model have other inputs and outputs than the apps in the field use.
      - name: Check the models against every app in the field, and against the budgets
        if: github.event_name == 'pull_request'
        env:
          APP_CHANGES: ${{ contains(github.event.pull_request.labels.*.name, 'app-changes') }}
        run: opkiln check --live-releases "$PRODUCT" --app-changes="$APP_CHANGES" --markdown "$GITHUB_STEP_SUMMARY" models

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
