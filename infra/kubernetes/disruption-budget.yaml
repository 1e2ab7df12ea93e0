apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ksef-pipeline
spec:
  maxUnavailable: 1
  # While PostgreSQL is away no pod is ready, which must not block the draining of a machine.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: ksef-pipeline
