# From the repository's root: docker build -f deploy/Dockerfile -t aspectstream .
FROM python:3.11-slim-bookworm AS build
ENV PATH=/opt/venv/bin:$PATH XDG_CACHE_HOME=/opt/models
WORKDIR /source
COPY . .
RUN python -m venv /opt/venv && pip install --no-cache-dir --constraint constraints.txt '.[zh]'
# Everything that learning would download on first use: the running image cannot write its cache.
WORKDIR /
RUN python -c "from aspectstream.models.discovery.encoder import fetch_encoders; fetch_encoders()" \
 && python -c "from aspectstream.models.papers.parser import fetch_pipelines; fetch_pipelines()" \
 && chmod -R a+rX /opt/models

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home --home-dir /data aspectstream
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/models /opt/models
ENV PATH=/opt/venv/bin:$PATH \
    XDG_CACHE_HOME=/opt/models \
    NUMBA_CACHE_DIR=/tmp/numba \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
ENTRYPOINT ["aspectstream"]
CMD ["--help"]
