# From the root of a clone: docker build --file deploy/Dockerfile --tag aivax .
FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements.txt requirements-dev.txt ./
ENV PIP_CONSTRAINT="/source/requirements.txt /source/requirements-dev.txt"
# hadolint ignore=DL3013
RUN pip install --requirement requirements.txt hatchling
COPY . .
# "voice" adds the built-in voices, and with them piper-tts, which is under the GPL.
# "ocr" adds the built-in OCR.
ARG EXTRAS=""
# A fresh environment, which leaves Node and the build tools behind.
# hadolint ignore=DL3013
RUN pip wheel --no-deps --no-build-isolation --wheel-dir /wheel . \
    && python -m venv /opt/aivax \
    && /opt/aivax/bin/pip install "$(echo /wheel/*.whl)${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim-bookworm
# The built-in models need OpenMP.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home aivax \
    && install --directory --owner aivax --mode 700 /data /models
COPY --from=build /opt/aivax /opt/aivax
ENV PATH="/opt/aivax/bin:$PATH" AIVAX_DATA_DIR=/data HF_HOME=/models AIVAX_HOST_NAME=host.docker.internal
USER 10001
WORKDIR /home/aivax
VOLUME ["/data", "/models"]
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["aivax"]
CMD ["serve", "--host", "0.0.0.0"]
