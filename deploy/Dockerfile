# From the project's root: docker build -f deploy/Dockerfile -t opkiln .
# The image serves as a distcc worker too, so that server and workers have the same compiler.
FROM debian:12-slim AS build
COPY . /src
RUN /src/deploy/package

FROM debian:12-slim
COPY --from=build /src/build/opkiln_*.deb /tmp/
# A fixed number, which volumes and Kubernetes can name.
RUN useradd --uid 7410 --user-group --home-dir /var/lib/opkiln --shell /usr/sbin/nologin opkiln \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/opkiln_*.deb distcc \
    && rm -rf /tmp/opkiln_*.deb /var/lib/apt/lists/*
ENV OPKILN_SERVER_DATA=/var/lib/opkiln \
    OPKILN_SERVER_LISTEN=0.0.0.0:7410 \
    OPKILN_SERVER_MONITOR=0.0.0.0:7412 \
    OPKILN_SERVER_LOG_FORMAT=json
USER 7410:7410
VOLUME /var/lib/opkiln
EXPOSE 7410 7412
ENTRYPOINT ["opkiln-server"]
