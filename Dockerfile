# Any Debian-like image with Python 3.11 or later, and pip.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
RUN python3 -m pip install --no-cache-dir --target /opt/uv uv==0.14.0
# Compiled now, since a read-only root would otherwise compile every module at every start.
ENV PATH=/opt/uv/bin:$PATH \
    UV_COMPILE_BYTECODE=1 \
    UV_NO_CACHE=1 \
    UV_PROJECT_ENVIRONMENT=/opt/glr \
    UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies come first, so that a change to the code does not fetch them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --no-install-project
COPY . .
RUN uv sync --locked --no-default-groups --no-editable \
    && find /opt/glr/lib/*/site-packages/scipy /opt/glr/lib/*/site-packages/matplotlib -name tests -prune -exec rm -r {} +

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-log-init glr && install -d -o glr -g glr /data
COPY --from=build /opt/glr /opt/glr
# The report's plotting library needs a folder for its font cache, and /dev/shm stays writable.
# Large bodies wait in nameless temporary files, which need a disk, and /data is the one that is writable.
ENV PATH=/opt/glr/bin:$PATH \
    GLR_HOST=0.0.0.0 \
    GLR_PORT=8000 \
    GLR_STORE=/data \
    MPLCONFIGDIR=/dev/shm/matplotlib \
    TMPDIR=/data
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s CMD ["python", "-ISc", "import http.client as http, os; \
server = http.HTTPConnection('127.0.0.1', os.environ['GLR_PORT']); server.request('GET', '/ready'); \
raise SystemExit(server.getresponse().status != 200)"]
ENTRYPOINT ["glr"]
CMD ["serve"]
