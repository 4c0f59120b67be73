# A nightly refresh in one pod, on local Spark, with the image of the Dockerfile.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nearsyn-refresh
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3  # A retry resumes from the finished tables.
      podFailurePolicy:
        rules:
          - action: FailJob  # Bad settings, bad input and a refusal by the gate need a person.
            onExitCodes: {containerName: refresh, operator: In, values: [2, 3, 4]}
      template:
        spec:
          restartPolicy: Never
          securityContext: {fsGroup: 185}
          containers:
            - name: refresh
              image: example.com/nearsyn-spark:0.1.0
              args:
                - nearsyn
                - refresh
                - /data/documents
                - --store=/data/thesaurus
                - --config=/opt/nearsyn/conf/search.toml
                - --export=solr=/data/search/synonyms.txt
              resources:
                requests: {cpu: "4", memory: 8Gi}
                limits: {memory: 8Gi}  # The job uses as many cores as fit in this.
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: nearsyn-data}
