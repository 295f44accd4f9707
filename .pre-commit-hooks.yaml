- id: rein-check
  name: rein check
  description: Judges the staged change with the project's own checks. It needs rein on PATH.
  entry: rein check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
