# Only for the replacements; it is not rendered.
apiVersion: v1
kind: ConfigMap
metadata:
  name: nilwatch-agents
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  directory: /opt/nilwatch/agents
  java: -javaagent:/opt/nilwatch/agents/java/nilwatch-agent.jar
