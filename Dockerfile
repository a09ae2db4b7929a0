FROM python:3.11-slim AS build
# pip's default torch serves both CPU and CUDA. An index of CPU wheels makes the image several GB smaller.
ARG PIP_EXTRA_INDEX_URL
WORKDIR /source
COPY constraints.txt .
RUN python -m venv /opt/brandtide && /opt/brandtide/bin/pip install --no-cache-dir --constraint constraints.txt torch
COPY . .
RUN /opt/brandtide/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 brandtide
COPY --from=build /opt/brandtide /opt/brandtide
ENV PATH=/opt/brandtide/bin:$PATH
USER 10001
WORKDIR /home/brandtide
# A new volume takes the owner of the folder that it is mounted on.
RUN mkdir -p .cache/brandtide/models
EXPOSE 8000
CMD ["brandtide", "serve", "--host", "0.0.0.0", "--port", "8000"]
