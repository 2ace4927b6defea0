# An example for .gitlab-ci.yml. It expects a runner that has `opkiln` and reaches the server, the models in
# models/, and the server's address in the CI variable OPKILN_SERVER.
variables:
  OPKILN_AUTHOR: $GITLAB_USER_LOGIN
  PRODUCT: camera

gate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - opkiln check --live-releases "$PRODUCT" --junit gate.xml --markdown gate.md models
  artifacts:
    when: always
    paths: [gate.md]
    reports:
      junit: gate.xml

.library:
  # A release freezes what was last uploaded, so these jobs take turns.
  resource_group: opkiln-camera
  before_script:
    - opkiln upload --product "$PRODUCT" --sync --label "commit=$CI_COMMIT_SHA" models
  artifacts:
    paths: [libopkiln]

library:
  extends: .library
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - opkiln build --product "$PRODUCT" --verify -o libopkiln

release:
  extends: .library
  rules:
    - if: $CI_COMMIT_TAG
  script:
    - opkiln release create "$PRODUCT@$CI_COMMIT_TAG" --target x86-64-v3 --label "commit=$CI_COMMIT_SHA"
    - opkiln release download "$PRODUCT@$CI_COMMIT_TAG" -o libopkiln
