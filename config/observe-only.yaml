# Explains conflicts and reports mistakes. It releases no watch, refuses no command and sends
# nothing of its own on a client's connection. The price: when several keys are watched and the
# writer is not behind this proxy, the conflict's key is unknown.
report: [lingering-watch, cross-slot]
attribution: false
# A client that reconnects inside a window then commits unguarded, as it does without the proxy.
orphan-timeout: 0s
