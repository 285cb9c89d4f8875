# The API, for a Neo4j that NEO4J_URI names. See docs/deployment.md.
FROM python:3.11-slim

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && useradd --create-home --uid 10001 scenetrace \
    && install -d -o scenetrace /data

USER 10001
# Photos, uploads and the downloaded models.
ENV SCENETRACE_HOME=/data/home HF_HOME=/data/models
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["scenetrace"]
CMD ["serve", "--host", "0.0.0.0"]
