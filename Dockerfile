ARG BASE=python:3.14-slim

FROM ${BASE} AS build
WORKDIR /src
COPY . .
RUN python -m venv --without-pip /opt/vc-admission
RUN python -m pip --python /opt/vc-admission/bin/python install \
    --no-cache-dir --no-compile --constraint constraints.txt .
# Nothing can be cached on a read-only file system. Unchecked hashes survive builders that reset file times.
RUN python -m compileall -q -j 0 --invalidation-mode unchecked-hash /opt/vc-admission/lib

FROM ${BASE}
COPY --from=build /opt/vc-admission /opt/vc-admission
ENV PATH=/opt/vc-admission/bin:$PATH
# With Python's own allocator, a replica would not shrink again after a large request. See docs/performance.md.
ENV PYTHONMALLOC=malloc
# The base image has no bytecode for the standard library. This writes it for what the server imports.
RUN vc-admission --version
WORKDIR /app
COPY manifests/image/gen-admission-secret.sh .
RUN chmod 755 gen-admission-secret.sh
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["vc-admission"]
