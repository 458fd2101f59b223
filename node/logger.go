package node

import (
	"time"

	"github.com/prodr/prodr/node/ros"
)

// warningPeriod is the interval at which a persistent fault is logged again.
const warningPeriod = 10 * time.Second

// throttledLogger limits the rate of warnings. Warnf and isDue need the executor's mutex.
type throttledLogger struct {
	logger     *ros.Logger
	lastLogged map[string]time.Time
}

func newThrottledLogger(logger *ros.Logger) *throttledLogger {
	return &throttledLogger{logger: logger, lastLogged: map[string]time.Time{}}
}

// isDue returns true at most once per warningPeriod for each key.
func (l *throttledLogger) isDue(key string) bool {
	if time.Since(l.lastLogged[key]) < warningPeriod {
		return false
	}
	l.lastLogged[key] = time.Now()
	return true
}

// Infof logs a message.
func (l *throttledLogger) Infof(format string, a ...any) { l.logger.Infof(format, a...) }

// Warnf logs a warning, unless one with the same format was logged within warningPeriod.
func (l *throttledLogger) Warnf(format string, a ...any) {
	if l.isDue(format) {
		l.logger.Warnf(format, a...)
	}
}
