site_name: gadyn
site_description: A genetic algorithm as a dynamical system
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - genetics.md
  - engines.md
  - Describing a GA:
      - conventions.md
      - landscapes.md
      - files.md
  - Working with it:
      - analyses.md
      - blocks.md
      - full-model.md
      - finite-populations.md
      - escape.md
      - algorithms.md
      - exact.md
      - your-own.md
      - command-line.md
  - Reference:
      - mathematics.md
      - limits.md
      - performance.md
      - api.md
      - code-tour.md
  - Papers re-run:
      - papers/wright-richter-2006.md
      - papers/mitchell-forrest-holland-1991.md
