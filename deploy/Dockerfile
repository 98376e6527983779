# Not built or run by this project's tests. From the top of a clone: docker build -f deploy/Dockerfile .
FROM python:3.11-slim-bookworm

WORKDIR /opt/pdf-assets
COPY scripts/install-system-package scripts/
RUN scripts/install-system-package tessdata libreoffice pst-utils \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY pdf_assets pdf_assets
RUN pip install --no-cache-dir --constraint constraints.txt '.[cluster]'

RUN useradd --create-home worker
USER worker
WORKDIR /home/worker
COPY --chown=worker deploy/dagster.yaml dagster/dagster.yaml
ENV DAGSTER_HOME=/home/worker/dagster PDF_ASSETS_HOME=/home/worker/data
CMD ["celery", "-A", "pdf_assets.orchestration.worker", "worker"]
