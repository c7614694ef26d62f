site_name: bgbench
site_dir: build/site
use_directory_urls: false  # so that the pages also open from disk
exclude_docs: hooks/
watch: [README.md, CHANGELOG.md, conf, bgbench]
hooks: [docs/hooks/generated.py]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # its own would come from an outside host
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [manual.css]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            line_length: 100
            merge_init_into_class: true
            members_order: source
            docstring_section_style: list

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
      - installing.md
  - Compare methods:
      - reproduce.md
      - datasets.md
      - running.md
      - results.md
      - tuning.md
      - clusters.md
      - hydra.md
  - Rank your method:
      - plug-ins.md
      - learned.md
      - kernels.md
  - Use your camera:
      - camera.md
      - your-video.md
      - footage.md
      - dpgmm-net.md
  - Reference:
      - commands.md
      - settings.md
      - api.md
      - scoring.md
      - glossary.md
  - Background:
      - methods.md
      - accuracy.md
      - speed.md
      - architecture.md
      - CHANGELOG.md
