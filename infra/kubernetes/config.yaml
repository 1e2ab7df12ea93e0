# Every setting is in docs/settings.md. Secrets are files of the Secret "ksef-pipeline", read again when they change.
ksef:
  env: test
sellers:
  - nip: "1197690766"
    token_file: /run/secrets/ksef-pipeline/ksef-token
archive:
  s3:
    bucket: ksef-archive
    region: eu-central-1
# kafka:
#   brokers: kafka:9092
