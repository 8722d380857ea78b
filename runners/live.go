package runners

// Live holds the present figures of a training run, for Prometheus.
type Live struct{}
