package telemetry

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/result/signals"
)

// A container host has hundreds of interfaces, and a suite could make as many namespaces.
const mostInterfaces, mostNamespaces = 32, 16

// network reads the interfaces and TCP of gatehouse's own network namespace,
// and of those that its descendants enter.
type network struct {
	root string
	tree *processTree
	log  *log

	home    *namespace
	visited map[string]*namespace // by the kernel's name for it
	virtual map[string]bool       // sources that are kept only if they carry something
	buffer  []byte
}

// namespace keeps its files open, which can then be read after its last process has gone.
type namespace struct {
	suffix             string   // of its sources
	interfaces         []string // nil: all
	dev, snmp, netstat *os.File
	closed             bool
}

func openNamespace(process, suffix string) *namespace {
	open := func(name string) *os.File {
		file, _ := os.Open(filepath.Join(process, "net", name))
		return file
	}
	return &namespace{suffix: suffix, dev: open("dev"), snmp: open("snmp"), netstat: open("netstat")}
}

func (s *namespace) close() {
	s.closed = true
	for _, file := range []*os.File{s.dev, s.snmp, s.netstat} {
		_ = file.Close()
	}
}

func (w *Watcher) watchNetwork(root string, driver adapters) {
	n := &network{root: root, tree: w.tree, log: w.log, visited: map[string]*namespace{}, virtual: map[string]bool{},
		home: openNamespace(filepath.Join(root, "proc/self"), "")}
	w.network = n
	if driver == nil {
		driver = kernelAdapters{}
	}
	physical, routed := n.chooseInterfaces()
	n.home.interfaces = append(append([]string{}, physical...), routed...)
	for _, name := range routed {
		n.virtual[name] = true
	}
	w.add(1, n.read)
	for _, name := range n.home.interfaces {
		w.watchAdapter(root, name, driver, !n.virtual[name])
	}
	w.finishers = append(w.finishers, n.finish)
}

// chooseInterfaces takes those that are up and have a device, and those with a
// route to a network. That leaves out the host's ends of containers' links.
func (n *network) chooseInterfaces() (physical, routed []string) {
	hasRoute := map[string]bool{}
	// Each table's column of the interface, and that of the mask or length, with its values for a single host or link.
	for file, columns := range map[string][2]int{"route": {0, 7}, "ipv6_route": {9, 1}} {
		table, _ := os.ReadFile(filepath.Join(n.root, "proc/self/net", file))
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			if len(fields) >= 10 && fields[columns[1]] != "FFFFFFFF" && fields[columns[1]] != "80" &&
				!strings.HasPrefix(fields[0], "fe80") && !strings.HasPrefix(fields[0], "ff00") {
				hasRoute[fields[columns[0]]] = true
			}
		}
	}
	for line := range strings.Lines(n.content(n.home.dev)) {
		name, _, isInterface := cutInterface(line)
		switch folder := filepath.Join(n.root, "sys/class/net", name); {
		case !isInterface:
		case exists(folder, "device") && text(folder, "operstate") != "down":
			physical = append(physical, name)
		case hasRoute[name]:
			routed = append(routed, name)
		}
	}
	// Where there are too many, as with unused virtual functions, those with a route come first.
	slices.SortStableFunc(physical, func(a, b string) int { return int(ratio(hasRoute[b]) - ratio(hasRoute[a])) })
	return physical[:min(len(physical), mostInterfaces)], routed[:min(len(routed), mostInterfaces/2)]
}

func cutInterface(line string) (name, counts string, found bool) {
	name, counts, found = strings.Cut(line, ":")
	name = strings.TrimSpace(name)
	return name, counts, found && name != "lo"
}

func (n *network) content(file *os.File) string {
	for {
		size, err := file.ReadAt(n.buffer, 0)
		if err == nil { // it may be longer than the buffer
			n.buffer = make([]byte, max(1<<13, 2*len(n.buffer)))
			continue
		}
		if !errors.Is(err, io.EOF) {
			return ""
		}
		return string(n.buffer[:size])
	}
}

func (n *network) read() {
	n.readNamespace(n.home)
	occupied := n.followProcessTree()
	for id, space := range n.visited {
		if space.closed {
			continue
		}
		n.readNamespace(space)
		if !occupied[id] {
			space.close() // an open file keeps a deleted namespace's links alive
		}
	}
}

// followProcessTree starts on any namespace that a descendant has entered, and returns those that one is in.
func (n *network) followProcessTree() (occupied map[string]bool) {
	occupied = map[string]bool{}
	home := target(n.root, "proc/self/ns/net")
	for _, m := range n.tree.descendants() {
		id := target(m.folder, "ns/net")
		if id == "" || id == home {
			continue
		}
		occupied[id] = true
		switch space := n.visited[id]; {
		case space == nil && len(n.visited) < mostNamespaces:
			n.visited[id] = openNamespace(m.folder, "@"+n.nameOf(m))
			n.readNamespace(n.visited[id])
		case space != nil && space.closed:
			n.visited[id] = openNamespace(m.folder, space.suffix)
		}
	}
	return occupied
}

// nameOf is the name that `ip netns` has for a process's namespace, or else a number.
func (n *network) nameOf(m *member) string {
	if own, err := os.Stat(filepath.Join(m.folder, "ns/net")); err == nil {
		for _, name := range names(n.root, "run/netns") {
			if named, err := os.Stat(filepath.Join(n.root, "run/netns", name)); err == nil && os.SameFile(own, named) {
				return name
			}
		}
	}
	return "netns" + strconv.Itoa(len(n.visited)+1)
}

func (n *network) readNamespace(space *namespace) {
	taken := 0
	for line := range strings.Lines(n.content(space.dev)) {
		name, rest, isInterface := cutInterface(line)
		if !isInterface || space.interfaces != nil && !slices.Contains(space.interfaces, name) {
			continue
		}
		var c []uint64
		for field := range strings.FieldsSeq(rest) {
			if count, err := strconv.ParseUint(field, 10, 64); err == nil {
				c = append(c, count)
			}
		}
		if taken++; len(c) != 16 || taken > 2*mostInterfaces {
			continue
		}
		source := name + space.suffix
		if space != n.home {
			n.virtual[source] = true
		}
		n.log.rate(source, signals.ReceiveBytes, 1, c[0])
		n.log.rate(source, signals.ReceivePackets, 1, c[1])
		n.log.rate(source, signals.TransmitBytes, 1, c[8])
		n.log.rate(source, signals.TransmitPackets, 1, c[9])
		n.log.rate(source, signals.LinkErrors, 1, c[2], c[10])
		n.log.rate(source, signals.Drops, 1, c[3], c[11])
	}
	record := func(table, prefix, column, signal string) {
		if count, found := cell(table, prefix, column); found {
			n.log.rate(signals.TCP+space.suffix, signal, 1, count)
		}
	}
	snmp := n.content(space.snmp)
	record(snmp, "Tcp:", "OutSegs", signals.Segments)
	record(snmp, "Tcp:", "RetransSegs", signals.Retransmits)
	record(n.content(space.netstat), "TcpExt:", "TCPTimeouts", signals.Timeouts)
}

// cell reads a table in which a line of names is followed by a line of numbers with the same prefix.
func cell(table, prefix, column string) (uint64, bool) {
	index := -1
	for line := range strings.Lines(table) {
		if !strings.HasPrefix(line, prefix) {
			continue
		}
		fields := strings.Fields(line)
		if index >= 0 && index < len(fields) {
			count, err := strconv.ParseUint(fields[index], 10, 64)
			return count, err == nil
		}
		index = slices.Index(fields, column)
	}
	return 0, false
}

func (n *network) finish() {
	n.home.close()
	for _, space := range n.visited {
		space.close()
	}
	for source := range n.virtual {
		if n.log.peak(source, signals.ReceivePackets)+n.log.peak(source, signals.TransmitPackets) == 0 {
			n.log.forget(source)
		}
	}
}
