global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: nilwatch
    static_configs:
      - targets: ["nilwatch:9381"]
    file_sd_configs:
      - files: [more-sidecars.yaml]
