# docker compose -f deploy/compose/compose.yaml up --build
# Nothing here has a login, so every port is published on loopback only.
name: nilwatch-demo

x-application: &application
  build:
    context: ../..
    target: shop
  environment:
    JAVA_TOOL_OPTIONS: -javaagent:/opt/nilwatch/agents/java/nilwatch-agent.jar

x-sidecar: &sidecar
  build: ../..
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than shutdown-timeout and the flush of telemetry. Docker's default would cut the drain short.
  stop_grace_period: 30s
  volumes: ["fleet:/run/fleet:ro"]
  depends_on:
    redis: {condition: service_started}
    fleet-secret: {condition: service_completed_successfully}

x-settings: &settings
  NILWATCH_UPSTREAM: redis:6379
  NILWATCH_FLEET_SECRET_FILE: /run/fleet/secret
  NILWATCH_PROBES: 0.0.0.0:9381
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

services:
  redis:
    image: redis:8.2
    command: [redis-server, --save, "", --protected-mode, "no"]

  # Makes a random secret for the sidecars' fleet at the first start.
  fleet-secret:
    image: redis:8.2
    entrypoint: [sh, -c, "test -s /run/fleet/secret || head -c 32 /dev/urandom | base64 >/run/fleet/secret"]
    network_mode: none
    volumes: ["fleet:/run/fleet"]

  # Each application shares its sidecar's network, as the containers of a pod do.
  shop:
    <<: *application
    command: [--part=FRONT]
    network_mode: service:nilwatch
    depends_on: [nilwatch]

  nilwatch:
    <<: *sidecar
    environment:
      <<: *settings
      NILWATCH_SERVICE: shop
      NILWATCH_INSTANCE: shop-1
      # A published port arrives on the container's own address, not on its loopback.
      NILWATCH_LISTEN: 0.0.0.0:6380
      NILWATCH_ADMIN: 0.0.0.0:9380
    ports: ["127.0.0.1:6380:6380", "127.0.0.1:9380:9380"]

  warehouse:
    <<: *application
    command: [--part=WAREHOUSE]
    network_mode: service:warehouse-sidecar
    depends_on: [warehouse-sidecar]

  # It publishes nothing: the other sidecar's page shows the whole fleet.
  warehouse-sidecar:
    <<: *sidecar
    environment:
      <<: *settings
      NILWATCH_SERVICE: warehouse
      NILWATCH_INSTANCE: warehouse-1

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0
    ports: ["127.0.0.1:16686:16686"]

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=exemplar-storage
    volumes: ["./prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/nilwatch.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/nilwatch.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/nilwatch.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/nilwatch.json:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

volumes:
  fleet:
