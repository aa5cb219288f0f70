cluster.election.initial_timeout: 400ms
cluster.election.back_off_time: 100ms
cluster.election.max_timeout: 10s
cluster.election.duration: 200ms
