- id: gresmap
  name: gresmap check
  description: Reports the errors that Slurm would find in slurm.conf and gres.conf. It runs the gresmap that is on PATH.
  # `language: rust` runs `cargo install --path .` here, which fails in a virtual workspace.
  language: system
  entry: gresmap check
  # Most errors involve two files, so all files are checked, whichever of them changed.
  pass_filenames: false
  args: [.]
  # `files` does not match a deleted file, or hardware output. It applies if this is overridden.
  always_run: true
  files: \.(conf|ya?ml)$|gres\.conf\.
