global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Compose gives each replica an address under the service's name.
  - job_name: aspectstream-worker
    dns_sd_configs: [{names: [worker], type: A, port: 9464}]

  - job_name: aspectstream-retrainer
    static_configs: [{targets: ["retrainer:9464"]}]

  - job_name: aspectstream-api
    static_configs: [{targets: ["api:8000"]}]
    authorization: {credentials_file: /run/secrets/read_token}
