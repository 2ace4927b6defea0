# The tests that need the real SDKs. This workflow has not yet been run.
name: devices

on: workflow_dispatch

permissions:
  contents: read

jobs:
  bundles:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mlugg/setup-zig@v2
        with:
          version: 0.15.2
      - name: Build for a small model, with the runner's own NDK
        run: |
          OPKILN_PACKAGES=default-jdk-headless deploy/setup opkiln opkiln-server
          .venv/bin/python deploy/examples.py examples-out
          mkdir bundles
          cp examples-out/models/offset.onnx bundles/model.onnx
          build/bin/opkiln-server --data data &
          build/bin/opkiln upload --retries 8 --product devices bundles/model.onnx
          for target in android android-x86-64 macos-arm64; do
            build/bin/opkiln build --product devices --target "$target" -o "bundles/$target"
          done
          build/bin/opkiln build --product devices --source -o bundles/opkiln
          tar -cf bundles.tar bundles
      - uses: actions/upload-artifact@v4
        with:
          name: bundles
          path: bundles.tar

  android:
    needs: bundles
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundles
      - run: tar -xf bundles.tar && sudo chmod a+rw /dev/kvm
      - uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: 35
          arch: x86_64
          script: |
            adb push bundles /data/local/tmp/
            adb shell 'cd /data/local/tmp/bundles && LD_LIBRARY_PATH=android-x86-64/lib android-x86-64/bin/opkiln-run --try model.onnx'

  apple:
    needs: bundles
    runs-on: macos-15
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundles
      - run: tar -xf bundles.tar
      - run: bundles/macos-arm64/bin/opkiln-run --try bundles/model.onnx
      - name: Build the Swift package for macOS and iOS
        working-directory: bundles/opkiln
        run: |
          swift build -c release
          xcodebuild -scheme opkiln -destination generic/platform=iOS build
