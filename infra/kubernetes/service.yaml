apiVersion: v1
kind: Service
metadata:
  name: ksef-pipeline
spec:
  ports:
    - { name: http, port: 8080, targetPort: http }
