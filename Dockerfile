# docker build -t nearsyn-spark .
# It serves as Spark's driver and executor image on Kubernetes, and runs local jobs: docker run IMAGE nearsyn --help
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/*

COPY . /opt/nearsyn
RUN pip install --no-cache-dir --constraint /opt/nearsyn/conf/pins.txt /opt/nearsyn \
    && useradd --uid 185 --create-home spark

ENV SPARK_HOME=/usr/local/lib/python3.11/site-packages/pyspark NEARSYN_PYTHON=/usr/local/bin/python
USER 185
WORKDIR /home/spark
ENTRYPOINT ["/usr/bin/tini", "-s", "--", "/opt/nearsyn/scripts/entrypoint.sh"]
