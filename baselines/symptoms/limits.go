package symptoms

// The limits for a share of time or of the cores, as points above the usual.
const (
	lostTime         = 0.05 // lost outright, which alone is the default threshold
	waitingForCores  = 0.1  // threads wait a little on a quiet machine too
	othersCores      = 0.25 // others need a good part of the cores to slow work that does not wait for them
	stalled          = 0.2  // on the quota or on storage, which differs from benchmark to benchmark
	atPowerCap       = 0.3  // a busy card is often at its cap by design
	neighbourPresent = 0.3  // processes on average, so that a brief monitor does not count
	trafficMoved     = 0.3  // to another link
	rankBehind       = 0.2  // beyond the ordinary imbalance between ranks
)

// The limits for a fall, as a share of the usual.
const (
	gpuSettingFell  = 0.05 // a clock or the power limit, which slows work by about the default threshold
	cpuClockFell    = 0.1  // it moves with the number of busy cores
	linkRateFell    = 0.1  // less than any step between standard rates
	lanesLost       = 0.2  // less than the half that a narrower link loses
	generationLost  = 0.15 // less than one PCIe generation of six
	nvLinkLost      = 0.04 // less than one link of 18
	leftRDMA        = 0.5  // most of the traffic took another path
	peakRateFell    = 0.15 // less than any step between round limits
	trafficRateFell = 0.2  // as loss makes it, and more work does not
)

// The limits for events, in a second or as a share of the packets.
const (
	anyEvent          = 1e-6  // one in a run of any length gives more
	rareEvents        = 0.1   // that only a wrong setting brings about
	steadyErrors      = 1     // a sound link or card has next to none
	steadyRetries     = 10    // a sound one has a few
	steadyFlowControl = 100   // marks and pauses, of which a busy fabric always has some
	steadySwapping    = 1000  // pages; fewer are the kernel's housekeeping
	steadyWaiting     = 1e6   // ticks of a port's clock
	segmentsResent    = 0.005 // TCP sends a few again as it probes for bandwidth
	packetsDropped    = 0.001 // a sound link drops next to none
)

// The least rises that count, whatever the usual.
const (
	switchedOn      = 0.5       // of a flag or a count that goes up by one
	hotter          = 10        // °C, beyond a room's swings
	moreWatts       = 10        // beyond the meter's error
	memoryGrew      = 256 << 20 // beyond an allocator's rounding
	neighbourMemory = 1 << 30   // more than an idle CUDA context holds
	busyLink        = 1e6       // bytes, or bytes a second, beyond a job's logs and heartbeats
	heavyVolume     = 10e6      // bytes
)

// The factors by which a figure must also exceed the usual. They grow with how much it varies from run to run.
const (
	anyFactor       = 1
	powerFactor     = 1.05
	gpuMemoryFactor = 1.1
	memoryFactor    = 1.2
	trafficFactor   = 1.2
	volumeFactor    = 1.3
	unsteadyFactor  = 1.5
	storageFactor   = 2
	rateFactor      = 3 // of events
)
