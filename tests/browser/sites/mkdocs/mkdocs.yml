site_name: A computing centre
theme:
  name: material
  font: false
  palette:
    - scheme: default
      toggle: { icon: material/weather-night, name: Dark }
    - scheme: slate
      toggle: { icon: material/weather-sunny, name: Light }
extra_javascript:
  - gresmap/embed.js
markdown_extensions:
  - pymdownx.superfences
