# docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, workers.yaml]
images:
  - name: opkiln
    newName: registry.example.com/opkiln
    newTag: 0.3.0
