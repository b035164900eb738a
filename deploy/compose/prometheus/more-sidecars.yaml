# Prometheus reads this again whenever it changes.
- targets: ["warehouse-sidecar:9381"]
