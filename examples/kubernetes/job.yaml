# Runs one playbook as four slices, one pod each. The image is the one in examples/execution-environment,
# with the project added under /project.
apiVersion: batch/v1
kind: Job
metadata:
  name: converge
spec:
  completionMode: Indexed
  # The same number is N in --slice below.
  completions: 4
  parallelism: 4
  # A slice that fails is not run again, and does not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: muster
          image: registry.example.com/ops/project:1
          workingDir: /project
          # Kubernetes counts from 0, and slices from 1. It reads $$ as $.
          command: [sh, -c]
          args:
            - >-
              exec muster playbook -i inventory site.yml --slice "$$((JOB_COMPLETION_INDEX + 1))/4"
              --private-key /keys/id --ssh-common-args '-o UserKnownHostsFile=/keys/known_hosts'
              --output json --no-history
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: fleet-ssh, defaultMode: 0400}
