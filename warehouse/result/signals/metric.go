package signals

// Metric names a signal for Prometheus, after the part of the machine that it is of.
func Metric(source, signal string) (name, help string, known bool) {
	about, known := Describe(signal)
	if _, isGPU := GPUIndex(source); about.Part == "" && isGPU {
		about.Part = "gpu"
	} else if about.Part == "" {
		about.Part = "nic"
	}
	return about.Part + "_" + signal, about.Meaning, known
}
