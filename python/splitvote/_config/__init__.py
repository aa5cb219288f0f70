"""Reads settings from the files that people keep, and writes advice back in the same form.

`reader.Configuration` is the entry point, and runs these steps:

- Parse. `source` reads a file, `paste` strips what was copied along with it, `templates` masks
  template tags, and `document` turns the rest into the plain values of `tree`.
- Find the settings. An adapter in `formats` walks each document with a `place.Place`, and returns
  pools (`pool`) whose settings are still text.
- Decide, once for all formats. `combine` and `roles` pick the pools that count, `placeholders` and
  `values` turn text into numbers, `servers` finds the version, and `size` counts the nodes.
  `strays` refuses a setting that would otherwise be missed.
- Record. An `origin.Origin` says where each value came from, and `change` and `excerpt` write
  advice to match.

Terms used throughout:

- Our settings: those that splitvote models, listed in `keys`. A setting's key is the server's
  spelling (``cluster.election.duration``), and its name is the attribute (``duration``).
- Pool: a group of nodes that are configured alike, such as a StatefulSet or a Compose service.
- Eligible: able to be elected cluster manager. Only the settings of such nodes are used.
- Form: where and in what syntax a file holds settings. A pool's home is the form for new ones.
- Answer: a saved response of the server's REST API.
- Loose file: an ``opensearch.yml``, alone or in a ConfigMap, that no deployment is seen to use.
- Shouted: spelt as one of Elasticsearch's ``ES_SETTING_`` variables.
- Note, doubt: a remark for the report. A doubt is also raised as a warning.
"""
