# A base: name your image and give your own config.yaml in an overlay, as docs/deployment.md shows.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
labels:
  - pairs:
      app.kubernetes.io/name: ksef-pipeline
    includeSelectors: true
# The generated name holds a hash of the file, so a change of settings rolls the pods.
configMapGenerator:
  - name: ksef-pipeline
    files:
      - config.yaml
