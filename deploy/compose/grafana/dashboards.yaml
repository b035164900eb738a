apiVersion: 1
providers:
  - name: nilwatch
    type: file
    options:
      path: /etc/grafana/dashboards
