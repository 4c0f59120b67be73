# docker build -t nearsyn-spark .
# It serves as Spark's driver and executor image on Kubernetes, and runs local jobs: docker run IMAGE nearsyn --help
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/*

# Spark's own script, which starts a driver or an executor, and runs any other command as it is.
COPY --from=apache/spark:4.0.1 /opt/entrypoint.sh /opt/
COPY . /opt/nearsyn
RUN pip install --no-cache-dir --constraint /opt/nearsyn/conf/pins.txt /opt/nearsyn \
    && useradd --uid 185 --create-home spark

ENV SPARK_HOME=/usr/local/lib/python3.11/site-packages/pyspark NEARSYN_PYTHON=/usr/local/bin/python
USER 185
WORKDIR /home/spark
ENTRYPOINT ["/opt/entrypoint.sh"]
