package ros

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

// A Node is one ROS 2 node, on a transport of its own.
type Node struct {
	Log *Logger

	names        rosparam.Names
	transport    rmw.Transport
	parameters   parameters
	qosOverrides map[string]any // by parameter name; constant after New
	simClock     *simClock      // nil unless use_sim_time is set
	lifecycle    *lifecycle     // nil unless the node is managed
	started      chan struct{}
	closing      chan struct{}
	startOnce    sync.Once
	closeOnce    sync.Once
	goroutines   sync.WaitGroup

	mu  sync.Mutex
	err error // the first failure to create an endpoint
}

// New joins the ROS graph as a node called name, unless argv renames it. argv is a
// command line without the program's name; it may be empty.
func New(name string, argv ...string) (*Node, error) {
	domain, err := readDomain()
	if err != nil {
		return nil, err
	}
	return NewInDomain(domain, name, argv...)
}

// NewInDomain is [New] in a domain from 0 to 232, in place of ROS_DOMAIN_ID's.
func NewInDomain(domain int, name string, argv ...string) (*Node, error) {
	if domain < 0 || domain > maxDomain {
		return nil, fmt.Errorf("the domain is %d; expected 0 to %d", domain, maxDomain)
	}
	args, err := rosparam.ParseArgs(argv)
	if err != nil {
		return nil, err
	}
	if len(args.Rest) > 0 {
		return nil, fmt.Errorf("unexpected argument %q; parameters and remappings follow --ros-args", args.Rest[0])
	}
	n := &Node{started: make(chan struct{}), closing: make(chan struct{})}
	if n.names, err = args.Names(name, "/"); err != nil {
		return nil, err
	}
	overrides, err := args.Parameters(n.FullName())
	if err != nil {
		return nil, err
	}
	simTime, err := n.parameters.initialize(overrides)
	if err != nil {
		return nil, err
	}
	n.qosOverrides = overrides.TakeQoS()
	n.Log = newLogger(n, args)
	n.transport, err = openTransport(rmw.Config{Domain: domain, Enclave: args.Enclave, Namespace: n.names.Namespace, Name: n.names.Name, Warnf: n.Log.Warnf})
	if err != nil {
		close(n.closing)
		return nil, err
	}
	n.Log.startSinks()
	n.serveParameters()
	if simTime {
		n.simClock = newSimClock(n)
	}
	return n, nil
}

// FullName returns the node's name after remapping, such as /uav1/ctl.
func (n *Node) FullName() string { return n.names.FullName() }

// recordError keeps the node's first error for Start. It ignores nil.
func (n *Node) recordError(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.err = cmp.Or(n.err, err)
}

// Start announces the node and lets its handlers run. It returns the first error
// in creating a publisher, subscription or service. After creating more, call it again.
func (n *Node) Start() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.err != nil {
		return n.err
	}
	if err := n.transport.Announce(); err != nil {
		return err
	}
	n.startOnce.Do(func() {
		n.warnOfUnusedQoSOverrides()
		close(n.started)
	})
	return nil
}

// goAfterStart runs f on a goroutine once the node has started. Close waits for it.
func (n *Node) goAfterStart(f func()) {
	n.goroutines.Go(func() {
		select {
		case <-n.started:
			f()
		case <-n.closing:
		}
	})
}

// sleep reports whether the node stayed open for d.
func (n *Node) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-n.closing:
		return false
	}
}

// Every calls f once per period of wall time, from Start until Close.
func (n *Node) Every(period time.Duration, f func()) {
	n.goAfterStart(func() {
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				f()
			case <-n.closing:
				return
			}
		}
	})
}

// Close flushes the log, waits for running handlers and leaves the graph.
// A handler must not call it.
func (n *Node) Close() {
	n.closeOnce.Do(func() {
		close(n.closing)
		n.Log.close()
		n.transport.Close()
		n.goroutines.Wait()
	})
}

// Main is a node's whole main function: it creates the node from the command line,
// calls run, closes the node and exits, with status 1 after an error.
//
// SIGINT, SIGTERM and SIGHUP cancel run's context. Further signals are ignored,
// since ros2 launch may send two, and so is a closed console.
func Main(name string, run func(context.Context, *Node) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE)
	_ = stop // never called: the signals stay caught until the exit
	n, err := New(name, os.Args[1:]...)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
	status := 0
	if err := run(ctx, n); err != nil && !errors.Is(err, context.Canceled) {
		n.Log.logf(msgs.LogFatal, "%v", err)
		status = 1
	}
	n.Close()
	os.Exit(status)
}
