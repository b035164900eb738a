# For development and CI: enforces every rule that can be enforced, and finds leaked watches and
# abandoned MULTIs sooner. Keys that span hash slots are refused even on a standalone server.
enforce:
  - lingering-watch
  - cross-slot
  - retry-without-watch
  - write-in-window
  - watch-inside-multi
  - failed-watch
  - lost-watch
  - abandoned-multi
  - retry-storm
release-after: 250ms
