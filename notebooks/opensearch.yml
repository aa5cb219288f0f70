cluster.name: search
node.name: ${HOSTNAME}
node.roles: [cluster_manager]
discovery.seed_hosts: [east-1, east-2, west-1, west-2, overseas-1]

cluster:
  election:
    initial_timeout: 100ms
    duration: 5s
