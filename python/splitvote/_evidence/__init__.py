"""The path from settings files and logs to a cluster, and to the failures that it has suffered.

`evidence` walks that path, and `calibrate` is its short form for logs alone. `subject` is what
`tune` and `predict` take from it.
"""
