# `make docs` builds the site, through scripts/build_docs.py, which fills docs_dir.
site_name: Plate Patrol
site_description: A robot drives a small town by camera, reads parked cars' plates, and gets a score.
docs_dir: build/pages
site_dir: site

nav:
  - Start:
      - Plate Patrol: README.md
      - docs/installing.md
      - Rules: docs/rules.md
      - docs/agents.md
      - Tutorial: docs/tutorial.md
      - docs/ros.md
      - docs/ubc-2020.md
      - docs/evaluation.md
      - docs/benchmark.md
  - Simulator:
      - docs/environments.md
      - docs/tracks.md
      - docs/conditions.md
      - docs/sensors.md
      - docs/learning.md
      - docs/datasets.md
      - Extending: docs/extending.md
  - Perception:
      - docs/plates.md
      - docs/road.md
      - docs/detect.md
      - docs/detector.md
      - docs/vehicles.md
      - docs/snapshots.md
      - docs/clouds.md
      - docs/stereo.md
      - docs/files.md
  - Reference:
      - Overview: docs/reference/README.md
      - docs/reference/commands.md
      - docs/reference/platepatrol.md
      - docs/reference/agents.md
      - docs/reference/contest.md
      - docs/reference/plates.md
      - docs/reference/road.md
      - docs/reference/detection.md
      - docs/reference/vehicles.md
      - docs/reference/snapshots.md
      - docs/reference/clouds.md
      - docs/reference/stereo.md
      - docs/reference/files.md
  - Project:
      - docs/performance.md
      - docs/design.md
      - CHANGELOG.md

theme:
  font: false  # the system's own, so that nothing is fetched
  favicon: docs/theme/car.svg
  logo: docs/theme/car.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.tabs
    - navigation.tabs.sticky
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: lucide/sun, name: Switch to dark colours }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: lucide/moon, name: Switch to light colours }

extra_css: [docs/theme/style.css]
extra:
  # Without a script of this name, the offline plugin fetches one. build_docs.py writes it.
  polyfills: [iframe-worker.js]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - offline
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            filters: public
            heading_level: 3
            line_length: 90
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            show_symbol_type_toc: true
            signature_crossrefs: true
