# From the root of the clone: docker build --file launch/Dockerfile --tag IMAGE .
FROM python:3.14-slim

# JAX's CUDA wheels bring their own libraries. For CPUs: --build-arg EXTRAS=gcs
ARG EXTRAS=cuda,gcs
COPY pyproject.toml setup.cfg README.md /opt/jaxslu/
COPY configs /opt/jaxslu/configs
COPY jaxslu /opt/jaxslu/jaxslu
RUN pip install --no-cache-dir "/opt/jaxslu[${EXTRAS}]" && useradd --create-home --uid 1000 jaxslu

USER 1000
WORKDIR /home/jaxslu
ENV PYTHONUNBUFFERED=1
ENTRYPOINT ["python", "-m", "jaxslu.train"]
