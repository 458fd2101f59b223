package node

import (
	"time"

	"github.com/prodr/prodr/node/ros"
)

const (
	// failoverDelay is how long the followed publisher may be silent, or how far its stamps may lag another's.
	failoverDelay = 200 * time.Millisecond
	// maxFailoverLead is the lead beyond which another publisher's stamps are on a different clock.
	maxFailoverLead = 5 * time.Second
)

// publisherSelector follows one publisher of a state topic, because interleaved sources disagree.
type publisherSelector struct {
	followed, ignored ros.GID
	lastStamp         time.Duration // of the followed publisher
	lastArrival       time.Time
	lastIgnoredTime   time.Time
}

// messageSource is the part of [ros.Subscription] that a publisherSelector reads.
type messageSource interface {
	Info() ros.MessageInfo
	Publishers() int
}

// accept reports whether to use the message that a subscription is handling.
func (s *publisherSelector) accept(topic messageSource, stamp time.Duration) bool {
	publisher, now := topic.Info().Publisher, time.Now()
	if publisher != s.followed && now.Sub(s.lastArrival) < failoverDelay && topic.Publishers() > 1 {
		if lead := stamp - s.lastStamp; lead < failoverDelay || lead > maxFailoverLead {
			s.ignored, s.lastIgnoredTime = publisher, now
			return false
		}
	}
	s.followed, s.lastStamp, s.lastArrival = publisher, stamp, now
	return true
}

func (s *publisherSelector) diagnose(c *controlNode, r *report) {
	if time.Since(s.lastIgnoredTime) < 2*diagnosticsPeriod && s.ignored != s.followed {
		r.addWarning("%s has several publishers: following %s and ignoring %s",
			c.adapter.getStateName(), c.ros.PublisherName(s.followed), c.ros.PublisherName(s.ignored))
	}
}
