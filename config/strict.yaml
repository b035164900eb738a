# For development and CI: finds leaked watches sooner, and refuses every transaction whose keys span
# hash slots, even on a standalone server.
enforce: [lingering-watch, cross-slot]
release-after: 250ms
