package nettest

import (
	"os"
	"strconv"
	"sync"
	"testing"
)

// domainCount is the number of DDS domains whose ports lie below Linux's ephemeral ones, without domain 0.
const domainCount = 100

var (
	domainMutex sync.Mutex
	domains     = map[string]int{} // by test name
)

// GetDomain returns the DDS domain of a test. In a network namespace each test has its own, so that parallel tests
// do not spend their time on discovering each other.
func GetDomain(t testing.TB) int {
	if !Isolated() {
		domain, _ := strconv.Atoi(os.Getenv("ROS_DOMAIN_ID")) // Confine has set it.
		return domain
	}
	domainMutex.Lock()
	defer domainMutex.Unlock()
	if _, found := domains[t.Name()]; !found {
		domains[t.Name()] = 1 + len(domains)%domainCount
	}
	return domains[t.Name()]
}

// UseDefaultDomain keeps a test in the domain of programs that are not given [GetEnvironment].
func UseDefaultDomain(t testing.TB) {
	domainMutex.Lock()
	defer domainMutex.Unlock()
	domains[t.Name()] = 0
}

// GetEnvironment returns the environment for a test's child processes, with its domain.
func GetEnvironment(t testing.TB) []string {
	return append(os.Environ(), "ROS_DOMAIN_ID="+strconv.Itoa(GetDomain(t)))
}
