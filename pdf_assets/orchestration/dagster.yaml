# The Dagster instance for pdf-assets. Its databases are in DAGSTER_HOME or, if that is not set, in
# the `dagster` folder of PDF_ASSETS_HOME, so every command sees the same documents.
storage:
  custom:
    module: pdf_assets.orchestration.storage
    class: BatchingStorage

# One run already uses every core.
concurrency:
  runs:
    max_concurrent_runs: 2

telemetry:
  enabled: false

nux:
  enabled: false
