# For a Redis Cluster: put in the addresses of a few of your nodes. The rest are discovered.
upstream: redis-0.redis:6379
# So that the proxy can start while that node is down.
seed: [redis-1.redis:6379, redis-2.redis:6379]
# Cluster clients start from `listen`, and are sent to one of these local ports for each node.
node-ports: 20000-20999
# cross-slot is left at its default: what Redis would refuse late is refused at once, and the mixes
# of slots that Redis accepts are reported. Once there are no such findings, refuse those too:
# enforce: [cross-slot]
