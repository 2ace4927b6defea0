# An example for .gitlab-ci.yml, with the models in models/. It expects the CI variables OPKILN_SERVER (HOST:PORT,
# for gRPC over TLS) and OPKILN_URL (the page's). It holds no secret: each job signs in as itself, with OPKILN_URL as
# the audience. trust.toml, beside this file, has the server's side.
variables:
  OPKILN_AUTHOR: $GITLAB_USER_LOGIN
  OPKILN_TLS: "1"
  PRODUCT: camera

default:
  image: buildpack-deps:bookworm-scm
  id_tokens:
    OPKILN_TOKEN:
      aud: $OPKILN_URL
  before_script:
    - 'curl -fsS -H "Authorization: Bearer $OPKILN_TOKEN" --create-dirs -o .opkiln/opkiln "$OPKILN_URL/client/opkiln"'
    - chmod +x .opkiln/opkiln
    - export PATH="$PWD/.opkiln:$PATH"

# The merge request links to the report: each release's verdict, and the bytes of the library and the models before
# and after. The label app-changes lets a model have other inputs and outputs than the apps in the field use.
gate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - case ",$CI_MERGE_REQUEST_LABELS," in *,app-changes,*) app_changes=true ;; *) app_changes=false ;; esac
    - opkiln check --live-releases "$PRODUCT" --app-changes="$app_changes" --junit gate.xml --markdown gate.md models
  artifacts:
    when: always
    expose_as: opkiln report
    paths: [gate.md]
    reports:
      junit: gate.xml

# The upload fails if another has landed since this commit was seen to be the newest.
sync:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      for tries_left in 2 1 0; do
        revision=$(opkiln revision --product "$PRODUCT")
        newest=$(git ls-remote --exit-code origin "refs/heads/$CI_COMMIT_BRANCH")
        [ "$(echo "$newest" | cut -f1)" = "$CI_COMMIT_SHA" ] || break
        opkiln upload --product "$PRODUCT" --sync --expect-revision "$revision" --label "commit=$CI_COMMIT_SHA" models && break
        [ "$tries_left" != 0 ]
      done

# A release takes this commit's files, whatever the product holds by now.
release:
  rules:
    - if: $CI_COMMIT_TAG
  script:
    - opkiln release create "$PRODUCT@$CI_COMMIT_TAG" --target x86-64-v3 --label "commit=$CI_COMMIT_SHA" models
    - opkiln release download "$PRODUCT@$CI_COMMIT_TAG" -o libopkiln
    - tar -cf libopkiln.tar libopkiln
  artifacts:
    paths: [libopkiln.tar]
