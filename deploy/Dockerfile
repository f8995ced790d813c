# From the repository's root: docker build -f deploy/Dockerfile -t aspectstream .
FROM python:3.11-slim-bookworm AS build
ENV PATH=/opt/venv/bin:$PATH XDG_CACHE_HOME=/opt/models
WORKDIR /source
COPY . .
RUN python -m venv /opt/venv && pip install --no-cache-dir --constraint constraints.txt .
# Retraining would otherwise download these on first use.
WORKDIR /
RUN python -c "from aspectstream.models.discovery.encoder import load_encoder; load_encoder()" \
 && python -c "from aspectstream.models.topics.parser import fetch_pipeline; fetch_pipeline()" \
 && chmod -R a+rX /opt/models

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home --home-dir /data aspectstream
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/models /opt/models
ENV PATH=/opt/venv/bin:$PATH \
    XDG_CACHE_HOME=/opt/models \
    NUMBA_CACHE_DIR=/tmp/numba \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
ENTRYPOINT ["aspectstream"]
CMD ["--help"]
