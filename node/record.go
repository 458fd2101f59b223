package node

import (
	"fmt"
	"time"

	"github.com/prodr/prodr/flightlog"
)

// closeTimeout ends well before ros2 launch's SIGTERM, 5 s after its SIGINT.
const closeTimeout = 3 * time.Second

// recording is the node's flight log.
type recording struct{ writer *flightlog.Writer }

// attachRecorders passes the runner's steps to the flight log. In shadow mode they go through the
// comparison, which adds the other controller's commands.
func (c *controlNode) attachRecorders() error {
	if c.shadow != nil {
		c.runner.SetRecorder(c.shadow.comparison)
	}
	if c.wiring.Record == "" {
		return nil
	}
	writer, err := flightlog.Create(c.wiring.Record, c.runner.LogLayout())
	if err != nil {
		return fmt.Errorf("record: %w", err)
	}
	c.recording = &recording{writer}
	if c.shadow != nil {
		c.shadow.comparison.Recorder = writer
	} else {
		c.runner.SetRecorder(writer)
	}
	c.log.Infof("recording to %s", writer.Path())
	return nil
}

func (r *recording) close() error {
	closed := make(chan error, 1)
	go func() { closed <- r.writer.Close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(closeTimeout):
		return fmt.Errorf("writing the end of %s timed out after %v", r.writer.Path(), closeTimeout)
	}
}

func (r *recording) diagnose(report *report) {
	report.addValue("record", r.writer.Path())
	report.addValue("record_rows_lost", r.writer.Dropped())
	if err := r.writer.Err(); err != nil {
		report.addWarning("%v", err)
	} else if r.writer.Dropped() > 0 {
		report.addWarning("the disk has been too slow for the flight log")
	}
}
