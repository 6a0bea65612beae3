- id: fleet
  name: Fleet review
  description: Review the staged changes, with a Fleet that pre-commit builds
  entry: fleet review --staged
  language: golang
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
